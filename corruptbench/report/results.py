"""Everything that a report is made from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from corruptbench.columns.input import Input
from corruptbench.columns.predictions import Predictions
from corruptbench.config.schema import Config, Row
from corruptbench.corruptions.base import Damaged
from corruptbench.datasets.base import Dataset
from corruptbench.images import Array, Images

T = TypeVar("T")


class RowImages(NamedTuple):
    """The test images that a row covers: all of them, unless it is stored."""

    clean: Images
    positions: Array  # of `clean`'s images in the test set
    shown: Array  # a few of `clean`, whose restorations are kept whatever the outcome
    damaged: Callable[[Array], Damaged]  # reads a few of them from the row's first draw


@dataclass(frozen=True, eq=False)
class Results:
    config: Config
    data: Dataset
    rows: dict[str, RowImages]
    # By row and column, then by training seed, then by draw. A frozen column has one seed.
    predictions: dict[tuple[str, str], list[list[Predictions]]]
    failures: dict[tuple[str, str], str]  # the other cells, with their causes
    pictures: dict[str, dict[str, Array]]  # by column and title: (rows, classes, height, width)
    training_notes: dict[str, list[str]] = field(default_factory=dict)  # by column
    chosen: dict[str, dict[str, Any]] = field(default_factory=dict)  # by column, for `auto`
    inputs: dict[str, Input] = field(default_factory=dict)  # by column: how it saw the images
    _computed: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """A statistic that several outputs need is computed for the first of them."""
        if key not in self._computed:
            self._computed[key] = compute()
        return cast("T", self._computed[key])

    def runs(self, row: str, column: str) -> list[Predictions]:
        """Every seed's draws; none for a failed cell."""
        return [draw for draws in self.predictions.get((row, column), []) for draw in draws]

    def correct_by_seed(self, row: str, column: str) -> Array:
        """For each seed and test image, the share of draws in which its label was right."""
        labels = [[draw.labels for draw in draws] for draws in self.predictions[row, column]]
        return np.mean(labels == self.rows[row].clean.labels, axis=1)

    def correct(self, row: str, column: str) -> Array:
        return self.correct_by_seed(row, column).mean(axis=0)

    def image_name(self, row: str, image: int) -> str:
        """A row's image by its index in the whole test set, unless the config asks for names."""
        if self.config.illustration.names:
            return str(self.rows[row].clean.ids[image])
        return str(self.data.test_positions[self.rows[row].positions[image]])

    def illustrated_rows(self) -> list[Row]:
        """The config's choice of rows to show; or else the last damaged row of each series."""
        rows = [r for r in self.config.rows if any(r.label == row for row, _ in self.predictions)]
        chosen = [row for row in rows if row.label in self.config.illustration.corruptions]
        return chosen or list({row.series: row for row in rows if row.kinds}.values()) or rows[:1]
