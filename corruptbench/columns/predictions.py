"""Per-image outputs: what is stored, so that every statistic can be computed without the model."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from corruptbench.images import Array, flatten


class Chunk(NamedTuple):
    """Some damaged test images. The method is given `images`, and `groups` if it needs them."""

    images: Array
    groups: Array | None
    clean: Array
    mask: Array
    shown: Array  # (n,) true for the few images whose restoration is kept for figures


class Predictions(NamedTuple):
    probabilities: Array  # (n, classes)
    seconds: float
    # The rest is empty unless the method restores.
    squared_error: Array  # (n,) mean over pixels, restored against clean
    mask_auc: Array  # (n,) NaN where the mask is all true or all false
    shown_restored: Array
    shown_corruption: Array

    @property
    def labels(self) -> Array:
        return self.probabilities.argmax(axis=1)

    @property
    def restores(self) -> bool:
        return len(self.squared_error) > 0


def predict_chunk(model: Any, chunk: Chunk) -> Predictions:
    start = time.perf_counter()
    probabilities, restored, corruption, _ = model.infer(chunk.images, chunk.groups, model.restores)
    seconds = time.perf_counter() - start
    if not np.isfinite(probabilities).all():
        raise FloatingPointError("the method gave probabilities that are not finite")
    probabilities = probabilities.astype(np.float32)
    if restored is None:
        return Predictions(probabilities, seconds, *(np.empty(0) for _ in range(4)))
    return Predictions(
        probabilities,
        seconds,
        ((restored - chunk.clean) ** 2).mean(axis=(1, 2)),
        area_under_roc(flatten(corruption), flatten(chunk.mask)),
        restored[chunk.shown],
        corruption[chunk.shown],
    )


def join(chunks: Sequence[Predictions]) -> Predictions:
    fields = zip(*chunks, strict=True)
    return Predictions._make(np.concatenate(f) if np.ndim(f[0]) else sum(f) for f in fields)


def area_under_roc(scores: Array, mask: Array) -> Array:
    """For each row, the chance that a damaged pixel outscores an intact one (Mann–Whitney)."""
    damaged = mask.sum(axis=1)
    pairs = damaged * (mask.shape[1] - damaged)
    wins = (rankdata(scores, axis=1) * mask).sum(axis=1, dtype=float) - damaged * (damaged + 1) / 2
    return np.divide(wins, pairs, out=np.full(len(mask), np.nan), where=pairs > 0)
