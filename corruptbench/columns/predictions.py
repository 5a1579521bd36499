"""Per-image outputs: what is stored, so that every statistic can be computed without the model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array

_EACH_IMAGE = (
    "labels",
    "error_probability",
    "converged",
    "squared_error",
    "mask_auc",
    "is_shown",
    "unrepaired_error",
)


class Predictions(NamedTuple):
    """An array that the column cannot give is empty."""

    labels: Array  # (n,) indices into the classes, or `NO_CLASS`
    error_probability: Array  # (n,) 1 less the label's probability
    seconds: float  # to label the images; NaN where they were labelled elsewhere
    converged: Array  # (n,)
    squared_error: Array = np.empty(0)  # (n,) mean over pixels, restored against undamaged
    mask_auc: Array = np.empty(0)  # (n,) NaN where the mask is all true or all false
    shown_restored: Array = np.empty(0)  # (shown, height, width, channels)
    shown_corruption: Array = np.empty(0)  # (shown, height, width)
    devices: Array = np.empty(0, "S")  # where a network answered each chunk
    is_shown: Array = np.empty(0, bool)  # (n,) true for the images of `shown_restored`
    unrepaired_error: Array = np.empty(0)  # (n,) as `squared_error`, of the damaged images

    @property
    def gives_probabilities(self) -> bool:
        return len(self.error_probability) > 0

    @property
    def confidence(self) -> Array:
        return 1 - self.error_probability.astype(float)

    @property
    def restores(self) -> bool:
        return len(self.squared_error) > 0

    def take(self, indices: Array) -> "Predictions":
        """Of these images, in this order."""
        taken = {
            name: values[indices] for name in _EACH_IMAGE if len(values := getattr(self, name))
        }
        if self.restores:
            kept = (self.is_shown.cumsum() - 1)[indices][taken["is_shown"]]
            taken["shown_restored"] = self.shown_restored[kept]
            taken["shown_corruption"] = self.shown_corruption[kept]
        return self._replace(seconds=self.seconds * len(indices) / len(self.labels), **taken)

    def kept_at(self, image: int) -> int | None:
        """The image's place in `shown_restored`, if it is there."""
        return int(self.is_shown[:image].sum()) if self.restores and self.is_shown[image] else None

    def surest_mistakes(self, truth: Array) -> Array:
        """The wrong answers' indices, from the most probable; in order, for labels only."""
        wrong = np.flatnonzero(self.labels != truth)
        if not self.gives_probabilities:
            return wrong
        return wrong[np.argsort(self.error_probability[wrong], kind="stable")]


def join(chunks: Sequence[Predictions]) -> Predictions:
    fields = zip(*chunks, strict=True)
    return Predictions._make(np.concatenate(f) if np.ndim(f[0]) else sum(f) for f in fields)


def area_under_roc(scores: Array, mask: Array) -> Array:
    """For each row, the chance that a damaged pixel outscores an intact one (Mann–Whitney)."""
    damaged = mask.sum(axis=1)
    pairs = damaged * (mask.shape[1] - damaged)
    areas = np.full(len(mask), np.nan)
    if (mixed := pairs > 0).any():  # most of the public suites' damage is everywhere
        from scipy.stats import rankdata  # a second to import, which a network's worker is spared

        ranks = (rankdata(scores[mixed], axis=1) * mask[mixed]).sum(axis=1, dtype=float)
        areas[mixed] = (ranks - (damaged * (damaged + 1) / 2)[mixed]) / pairs[mixed]
    return areas
