"""The validated config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corruptbench.config.published import Published
from corruptbench.corruptions.base import Corruption
from corruptbench.datasets.base import Source
from corruptbench.settings import Count


@dataclass(frozen=True)
class Row:
    label: str
    corruption: Corruption
    kinds: tuple[str, ...]  # as the config names them; several if composed, none if clean


@dataclass(frozen=True)
class Column:
    label: str
    kind: str
    method: Any  # unfitted
    augment: tuple[Corruption, ...] = ()

    def is_told(self, row: Row) -> bool:
        """Whether training saw damage: any at all if augmented, or else this row's kind."""
        return bool(self.augment) or not self.method.anticipates().isdisjoint(row.kinds)


@dataclass(frozen=True)
class Comparison:
    """One cell is more accurate than another. A cell is (row, column)."""

    higher: tuple[str, str]
    lower: tuple[str, str]


@dataclass(frozen=True)
class Illustration:
    """Which damaged images the figures show."""

    corruptions: tuple[str, ...] = ()  # none given: the last row of each kind
    classes: Count = 10
    images: Count = 3  # of each class


@dataclass(frozen=True)
class Config:
    path: Path
    name: str
    title: str
    seed: int
    repeats: int
    dataset_kind: str
    dataset: Source
    rows: tuple[Row, ...]
    columns: tuple[Column, ...]
    published: Published
    claims: dict[str, list[Comparison]]
    notes: tuple[str, ...]
    baseline: str | None  # the column that corruption errors are relative to
    illustration: Illustration

    @property
    def expected_path(self) -> Path:
        return self.path.with_suffix(".expected.csv")

    def draws(self, row: Row) -> int:
        return self.repeats if row.corruption.random else 1
