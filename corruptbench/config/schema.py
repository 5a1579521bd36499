"""The validated config."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corruptbench.columns.adaptation.base import Adaptation
from corruptbench.columns.base import ColumnKind
from corruptbench.columns.input import Input
from corruptbench.config.budget import Sample
from corruptbench.config.published import Published
from corruptbench.config.stream import Stream
from corruptbench.corruptions.base import Corruption
from corruptbench.corruptions.suites import SUITES
from corruptbench.datasets.base import Source
from corruptbench.datasets.stored import StoredRow
from corruptbench.repairs.base import RepairKind
from corruptbench.settings import Count, Natural, NonNegative

_OVERWRITING = {"lines", "occlusion"}  # like a repairer's occluders, and its impulses too


@dataclass(frozen=True)
class Row:
    label: str
    source: Corruption | StoredRow
    kinds: tuple[str, ...] = ()  # as the config names them; several if composed, none if clean
    series: str = ""  # the corruption whatever its severity, which a mean error counts once
    family: str | None = None
    severity: int | None = None
    suite: str | None = None  # the benchmark, if `suite` added the row
    names_family: bool = False  # whether `family` is the config's word, and not the kind's own
    sample: Sample | None = None  # its share of the test images, under a budget

    @property
    def is_stored(self) -> bool:
        return not isinstance(self.source, Corruption)

    @property
    def steps(self) -> list[Corruption]:
        """The corruptions that draw it; none if it is stored."""
        return self.source.leaves if isinstance(self.source, Corruption) else []

    @property
    def is_regenerated(self) -> bool:
        """Whether it is our draw of a public benchmark's corruption, not the released files."""
        return not self.is_stored and any(kind.partition("/")[0] in SUITES for kind in self.kinds)

    @property
    def families(self) -> frozenset[str]:
        """Those of each step, in a composed row that names none."""
        if self.family is not None or not self.kinds:
            return frozenset(filter(None, [self.family]))
        return frozenset([step.family or self.series for step in self.steps] or [self.series])

    @property
    def possible_families(self) -> frozenset[str]:
        """Every family that it could be filed under, so that no choice of name hides a †.

        Our `contrast` is tone, for example, and a public suite files its namesake under digital.
        """
        names = [kind.rpartition("/")[2] for kind in self.kinds]
        filed = [suite.families.get(name) for suite in SUITES.values() for name in names]
        found = self.families.union(filter(None, [*filed, *(step.family for step in self.steps)]))
        return found if found.isdisjoint(_OVERWRITING) else found | {"noise", "occlusion"}


@dataclass(frozen=True)
class Column:
    label: str
    kind: str
    method: ColumnKind
    augment: tuple[Corruption, ...] = ()
    # Or a rule, with the corruptions that it picks from the table for each row.
    augment_rule: str | None = None
    augment_by_row: Mapping[str, tuple[Corruption, ...]] = field(default_factory=dict)
    repair: RepairKind | None = None
    input: Input = field(default_factory=Input)  # as far as the config states it
    adapt: Adaptation | None = None
    stream_keys: Mapping[str, Any] = field(default_factory=dict)  # its own, then the config's too

    @property
    def stream(self) -> Stream | None:
        return Stream(**self.stream_keys) if self.adapt else None

    @property
    def is_seeded(self) -> bool:
        """Whether `seeds` repeats it: its training, or the order of its stream."""
        return self.is_trained or self.adapt is not None

    @property
    def is_trained(self) -> bool:
        return bool(self.method.parts() or (self.repair and self.repair.part()))

    def trained_on(self, row: Row) -> tuple[Corruption, ...]:
        return self.augment_by_row.get(row.label, self.augment)

    def is_told(self, row: Row) -> bool:
        """Whether training saw damage: any at all under a fixed `augment`, or else this row's."""
        if self.augment or self.method.traits.was_augmented or row.source in self.trained_on(row):
            return True
        by_repair = self.repair.imitated_families() if self.repair else frozenset()
        if (by_repair | self.method.traits.imitates) & row.possible_families:
            return True
        return not self.method.traits.anticipates.isdisjoint(row.kinds)


@dataclass(frozen=True)
class Comparison:
    """One cell is more accurate than another. A cell is (row, column)."""

    higher: tuple[str, str]
    lower: tuple[str, str]
    slack: NonNegative = 0.0  # points by which it may be behind, to claim that it is as good

    def holds(self, accuracies: Mapping[tuple[str, str], float]) -> bool:
        return accuracies[self.higher] + self.slack > accuracies[self.lower]


@dataclass(frozen=True)
class Illustration:
    """Which damaged images the figures show."""

    corruptions: tuple[str, ...] = ()  # none given: the last row of each kind
    classes: Count = 10
    images: Natural = 3  # of each class; 0 keeps every picture of the data out of the report
    names: bool = False  # whether the report may name the data's files


@dataclass(frozen=True)
class Config:
    path: Path
    name: str
    title: str
    seed: int
    repeats: int
    seeds: int
    budget: int | None  # about how many damaged images each column answers
    dataset_kind: str
    dataset: Source
    rows: tuple[Row, ...]
    all_rows: tuple[Row, ...]  # before any filter; a stream that spans rows runs over these
    absent_rows: tuple[str, ...]  # of the suite: wanted, but not in its folder
    columns: tuple[Column, ...]
    published: Published
    claims: dict[str, list[Comparison]]
    notes: tuple[str, ...]
    baseline: str | None  # the column that corruption errors are relative to
    breaks_below: float  # the share of its clean accuracy under which a column is broken
    illustration: Illustration
    tree: dict[str, Any] = field(compare=False, repr=False)  # as it was written

    @property
    def expected_path(self) -> Path:
        return self.path.with_suffix(".expected.csv")

    def draws(self, row: Row) -> int:
        return self.repeats if any(step.random for step in row.steps) else 1
