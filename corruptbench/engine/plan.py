"""Every cache entry that a config needs, by key. Labels, titles and order enter no key."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.columns.base import ColumnKind
from corruptbench.columns.input import Input
from corruptbench.config.schema import Column, Config, Row
from corruptbench.corruptions.base import Corruption
from corruptbench.datasets.base import Dataset
from corruptbench.engine import checks, training, work
from corruptbench.engine.overlap import refuse_overlap
from corruptbench.engine.rounds import RepairerTraining
from corruptbench.engine.rows import BoundRow, GeneratedRow, RowOnDisk
from corruptbench.engine.training import Recipe
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.keys.fingerprint import code_of, key_of
from corruptbench.repairs.base import RepairKind
from corruptbench.store.cache import Entry

_MOST_VALUES_IN_EXTRA_COPIES = 250_000_000


class ModelPlan(NamedTuple):
    """One column, trained one way."""

    key: str
    column: ColumnKind
    domain: Domain
    recipe: Recipe
    parts: dict[str, Entry]
    repair: RepairKind | None
    # A repairer learns from the clean images as they are, so every column shares it.
    course: RepairerTraining | None

    @property
    def learned(self) -> list[Entry]:
        """All that must be trained before it can answer."""
        return [*self.parts.values(), *([self.course.entry] if self.course else [])]

    @property
    def pictures(self) -> Entry | None:
        """Where its pictures of the classes go, if it draws any."""
        draws = self.column.draws_classes
        return Entry("predictions", key_of(self.key, "pictures")) if draws else None


class Run(NamedTuple):
    """One model on one draw of one row."""

    model: ModelPlan
    row: Row
    number: int
    chunks: dict[Entry, Array]


@dataclass(frozen=True, eq=False)
class Plan:
    config: Config
    data: Dataset
    fetch: Fetch
    _rows: dict[str, BoundRow] = field(default_factory=dict)
    _columns: dict[str, tuple[ColumnKind, Input]] = field(default_factory=dict)
    _cells: dict[tuple[str, str], list[list[Run]]] = field(default_factory=dict)

    def draws(self) -> list[tuple[Row, int]]:
        config = self.config
        return [(row, number) for row in config.rows for number in range(config.draws(row))]

    def bound(self, row: Row) -> BoundRow:
        if row.label not in self._rows:
            self._rows[row.label] = self._bind(row)
        return self._rows[row.label]

    def cell(self, column: Column, row: Row) -> list[list[Run]]:
        """The cell's runs, by training seed and then by draw."""
        name, numbers = (row.label, column.label), range(self.config.draws(row))
        if name not in self._cells:
            seeds = self._seeds if column.is_trained else self._seeds[:1]
            self._cells[name] = [[self._run(column, row, n, s) for n in numbers] for s in seeds]
        return self._cells[name]

    def runs(self, column: Column) -> Iterator[Run]:
        return (run for row in self.config.rows for runs in self.cell(column, row) for run in runs)

    def models(self, column: Column) -> list[ModelPlan]:
        return list({run.model.key: run.model for run in self.runs(column)}.values())

    def check(self, model: ModelPlan) -> Entry | None:
        """Where the outcome of trying it on clean images goes, if it is tried."""
        if not model.column.is_checked:
            return None
        return Entry("predictions", key_of(model.key, self._check_key))

    def entries(self) -> set[Entry]:
        entries = set[Entry]()
        for column in self.config.columns:
            entries.update(entry for run in self.runs(column) for entry in run.chunks)
            for model in self.models(column):
                entries.update(model.learned, filter(None, [model.pictures, self.check(model)]))
                entries.update(model.course.checkpoints if model.course else ())
        return entries

    def image_files(self) -> Iterator[Path]:
        """Those of the data set and the stored rows, which a manifest may list anywhere."""
        yield from (*self.data.train_files, *self.data.test_files)
        for row in self.config.rows:
            if row.is_stored and isinstance(bound := self.bound(row), RowOnDisk):
                yield from bound.stored.image_files

    @cached_property
    def _check_key(self) -> str:
        test = self.data.test
        return key_of(code_of(checks.check_sample), self.data.test_key, test.labels, test.classes)

    @cached_property
    def _seeds(self) -> range:
        return range(self.config.seed, self.config.seed + self.config.seeds)

    def _bind(self, row: Row) -> BoundRow:
        if not isinstance(row.source, Corruption):
            stored = row.source.open(self.config.dataset, self.data)
            return RowOnDisk(self.data, stored.positions, stored)
        positions = np.arange(len(self.data.test))
        return GeneratedRow(self.data, positions, row.source.prepare(self.fetch), self.config.seed)

    def _run(self, column: Column, row: Row, number: int, seed: int) -> Run:
        bound = self.bound(row)
        try:
            if column.label not in self._columns:
                self._columns[column.label] = self._prepare(column)
            prepared, taken = self._columns[column.label]
            kind = prepared.for_row(row.label, number, bound.positions, bound.recipe)
        except InputError as error:
            raise InputError(f"{column.label}: {error}") from None
        augment = tuple(corruption.prepare(self.fetch) for corruption in column.trained_on(row))
        model = self._model(kind, taken, augment, seed, column.repair)
        cell = key_of(model.key, bound.key(number), bound.shown)
        chunks = {Entry("predictions", key_of(cell, int(r[0]), len(r))): r for r in bound.chunks}
        return Run(model, row, number, chunks)

    def _prepare(self, column: Column) -> tuple[ColumnKind, Input]:
        if column.method.parts() and self.data.train is None:
            raise InputError("it must be trained, and the data set has no `train`")
        if column.is_trained and self.data.train is None:
            raise InputError(
                "its repairer must be trained, and the data set has no `train`; give it one, or "
                "name a saved repairer, as in `repair: repairer.h5`"
            )
        refuse_overlap(self.data, column.method.trained_on, "it")
        if column.repair:
            column.repair.check(self.data.test.shape[2])
            refuse_overlap(self.data, column.repair.trained_on, "its repair")
        test = self.data.test
        stated = column.method.stated_input(test.domain).overridden_by(column.input)
        taken = stated.simplified(test.shape)
        return column.method.prepare(self._domain(taken), self.fetch), taken

    def _model(
        self,
        kind: ColumnKind,
        taken: Input,
        augment: tuple[Corruption, ...],
        seed: int,
        repair: RepairKind | None,
    ) -> ModelPlan:
        domain = self._domain(taken)
        recipe = Recipe(augment * self._rounds(kind, augment), taken, seed)
        parts = {
            name: Entry("parts", key_of(code_of(training.train), self.data.train_key, recipe, part))
            for name, part in kind.parts().items()
        }
        to_learn = repair.part() if repair else None
        course = RepairerTraining.on(self.data.train_key, to_learn, seed) if to_learn else None
        before = repair, course and course.entry, taken
        code = code_of(work.predict, work.check, work.draw_classes)
        key = key_of(code, kind, parts, len(domain.classes), domain[1:], before)
        return ModelPlan(key, kind, domain, recipe, parts, repair, course)

    def _rounds(self, kind: ColumnKind, augment: tuple[Corruption, ...]) -> int:
        """How often to draw `augment`: once, but for a column that wants more copies."""
        if self.data.train is None or not any(corruption.random for corruption in augment):
            return 1
        fitting = _MOST_VALUES_IN_EXTRA_COPIES // math.prod(self.data.train.pixels.shape)
        return max(1, min(kind.augment_copies, fitting) // len(augment))

    def _domain(self, taken: Input) -> Domain:
        height, width, channels = taken.shape_after(self.data.test.shape)
        return self.data.test.domain._replace(shape=(height, width), channels=channels)
