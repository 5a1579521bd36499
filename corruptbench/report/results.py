"""Everything that a report is made from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from corruptbench.columns.predictions import Predictions
from corruptbench.config.schema import Config, Row
from corruptbench.corruptions.base import Damaged
from corruptbench.datasets.base import Dataset
from corruptbench.images import Array


@dataclass(frozen=True, eq=False)
class Results:
    config: Config
    data: Dataset
    predictions: dict[tuple[str, str], list[Predictions]]  # by row and column; one for each draw
    failures: dict[tuple[str, str], str]  # the other cells, with their causes
    pictures: dict[str, dict[str, Array]]  # by column and title: (rows, classes, height, width)
    shown: Array  # the test images that `shown_restored` holds, there in order of index
    damaged: Callable[[Row], Damaged]  # reads a row's first draw

    def correct(self, row: str, column: str) -> Array:
        """For each test image, the share of draws in which its label was right."""
        draws = self.predictions[row, column]
        return np.mean([draw.labels == self.data.test.labels for draw in draws], axis=0)

    def illustrated_rows(self) -> list[Row]:
        """The config's choice of rows to show; or else the last damaged row of each kind."""
        rows = [r for r in self.config.rows if any(r.label == row for row, _ in self.predictions)]
        chosen = [row for row in rows if row.label in self.config.illustration.corruptions]
        return chosen or list({row.kinds: row for row in rows if row.kinds}.values()) or rows[:1]
