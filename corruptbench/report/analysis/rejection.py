"""Rejecting answers of low probability: the share of images kept, against the accuracy on them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.report.results import Results

TARGETS = (0.95, 0.99, 0.999)  # accuracies
_CURVE_POINTS = 50


class Cut(NamedTuple):
    """What is left when every answer with a probability under `threshold` is rejected."""

    threshold: float
    share: float
    accuracy: float


class Ranking(NamedTuple):
    """Every cut that a threshold can make, from the strictest. Equal answers go together."""

    probability: Array  # the lowest that is kept
    kept: Array  # counts
    right: Array

    def reaching(self, target: float) -> Cut | None:
        """The cut that keeps most, of those that are so accurate on enough answers to show it."""
        reached = (self.right / self.kept >= target) & (self.kept >= _fewest_to_show(target))
        if not reached.any():
            return None
        last = np.flatnonzero(reached)[-1]
        rejected = self.probability[last + 1] if last + 1 < len(self.kept) else -1
        threshold = _shortest_between(rejected, float(self.probability[last]))
        return Cut(threshold, self.kept[last] / self.kept[-1], self.right[last] / self.kept[last])

    def rules_out(self, target: float) -> bool:
        """Of a target that no cut reaches: whether more images would hardly change that."""
        telling = self.kept >= _fewest_to_show(target) / 10
        return bool(telling.any() and (self.right / self.kept)[telling].max() < target)

    def curve(self) -> Array:
        """(share kept, accuracy) at evenly spaced shares, as nearly as ties allow."""
        counts = np.linspace(0, self.kept[-1], _CURVE_POINTS + 1)[1:]
        cuts = np.unique(np.searchsorted(self.kept, counts))
        return np.column_stack([self.kept / self.kept[-1], self.right / self.kept])[cuts]


def _fewest_to_show(target: float) -> int:
    """Under this many answers, one mistake is more than the target allows."""
    return round(1 / (1 - target))


def ranking(results: Results, rows: Sequence[str], column: str) -> Ranking | None:
    """Over the rows' seeds and draws. None if a cell failed, or gives labels only."""
    runs = [(run, results.rows[r].clean.labels) for r in rows for run in results.runs(r, column)]
    answered = all((row, column) in results.predictions for row in rows)
    if not answered or not all(run.gives_probabilities for run, _ in runs):
        return None
    confidence = np.concatenate([run.confidence for run, _ in runs])
    right = np.concatenate([run.labels == truth for run, truth in runs])
    levels, level, counts = np.unique(-confidence, return_inverse=True, return_counts=True)
    return Ranking(-levels, counts.cumsum(), np.bincount(level, right).cumsum())


def _shortest_between(rejected: float, kept: float) -> float:
    """The number with the fewest decimals that is above `rejected` and at most `kept`."""
    if rejected < 0:
        return 0
    rounded_down = (math.floor(kept * 10**digits) / 10**digits for digits in range(1, 16))
    return next((value for value in rounded_down if rejected < value <= kept), kept)
