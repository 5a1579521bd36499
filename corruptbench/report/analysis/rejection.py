"""What `classify --reject P` trades: the share of images kept, against the accuracy on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.report.results import Results

THRESHOLDS = (0.5, 0.7, 0.9, 0.99, 0.999, 0.9999, 0.999999)
_CURVE_SHARES = np.arange(1, 21) / 20


class Kept(NamedTuple):
    share: float
    accuracy: float  # of those kept, from 0 to 1; NaN if none is


class Ranking(NamedTuple):
    """A column's answers, the surest first."""

    error_probability: Array
    right_so_far: Array

    def kept(self, most_error: float) -> Kept:
        """Answers of equal probability are kept or rejected together, as by any threshold."""
        count = int(np.searchsorted(self.error_probability, most_error, side="right"))
        accuracy = float(self.right_so_far[count - 1] / count) if count else np.nan
        return Kept(count / len(self.error_probability), accuracy)

    def curve(self) -> list[Kept]:
        ranks = np.ceil(_CURVE_SHARES * len(self.error_probability)).astype(int) - 1
        return list(map(self.kept, np.unique(self.error_probability[ranks])))


def ranking(results: Results, rows: Sequence[str], column: str) -> Ranking | None:
    """Over the rows' seeds and draws. None if a cell failed, or gives labels only."""
    runs = [(run, results.rows[r].clean.labels) for r in rows for run in results.runs(r, column)]
    answered = all((row, column) in results.predictions for row in rows)
    if not answered or not all(run.gives_probabilities for run, _ in runs):
        return None
    error_probability = np.concatenate([run.error_probability for run, _ in runs]).astype(float)
    right = np.concatenate([run.labels == truth for run, truth in runs])
    order = np.argsort(error_probability)
    return Ranking(error_probability[order], np.cumsum(right[order]))
