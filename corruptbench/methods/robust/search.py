"""Find the exemplars under which a damaged image is most likely.

An exemplar m scores Σᵢ Sᵢ(mᵢ), where Sᵢ is a table over levels. The search replaces each table by
its least-squares cubic, which vectorises, and opens only the cells whose means score best.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from corruptbench.compiled import compiled
from corruptbench.images import Array, flatten
from corruptbench.methods.robust.channel import GREYS, LEVEL_BITS, LEVELS
from corruptbench.methods.robust.exemplars import Exemplars
from corruptbench.methods.robust.plane import from_bytes, warp

# From a table to the coefficients of byte, byte² and byte³. The constant ranks nothing.
_CUBIC = np.linalg.pinv(np.vander((GREYS + 1.0) / 2, 4, increasing=True))[1:]
_CUBIC = (_CUBIC / 255.0 ** np.arange(1, 4)[:, None]).astype(np.float32)


class ExemplarIndex(NamedTuple):
    """The exemplars, drawn out."""

    shape: tuple[int, int]
    pixels: Array  # (exemplars, pixels) bytes
    labels: Array  # (exemplars,)
    cell_means: Array  # (cells, pixels) bytes
    cell_starts: Array
    cell_labels: Array
    law: Array
    darkest: float  # of a typical training image
    lightest: float
    greys: Array  # (levels,) how many training pixels have each

    @classmethod
    def of(cls, exemplars: Exemplars) -> Self:
        images, sources, warps, starts, cell_labels, law = exemplars
        pixels = flatten(warp(images, sources, warps))
        means = np.stack([pixels[a:b].mean(axis=0, dtype=np.float32) for a, b in pairwise(starts)])
        ends = [np.median(from_bytes(end(flatten(images), axis=1))) for end in (np.min, np.max)]
        labels = np.repeat(cell_labels, np.diff(starts))
        cells = np.rint(means).astype(np.uint8), starts, cell_labels
        greys = np.histogram(images[:: 1 + images.size // 1_000_000], LEVELS, (0, 256))[0]
        darkest, lightest = map(float, ends)
        return cls(images.shape[1:], pixels, labels, *cells, law, darkest, lightest, greys)


def cubics(tables: Array) -> Array:
    """(n, pixels, levels) to (n, 3, pixels)."""
    return _CUBIC @ tables.mT


def best_exemplars(
    index: ExemplarIndex, cubics: Array, count: int, budget: int, labels: Array | None = None
) -> Array:
    """Each image's best `count` of about `budget` exemplars, of its label if one is given."""
    spans = np.tile([0, len(index.cell_labels)], (len(cubics), 1))
    if labels is not None:
        spans = np.searchsorted(index.cell_labels, np.column_stack([labels, labels + 1]))
    cells = spans[:, :1] + np.argsort(-_cell_scores(cubics, index.cell_means, spans))
    room = max(budget + np.diff(index.cell_starts).max(), count)
    rows = np.empty((len(cubics), room), np.intp)
    scores = np.full(rows.shape, -np.inf, np.float32)
    tried = _open_cells(cubics, index.pixels, index.cell_starts, cells, spans, budget, rows, scores)
    best = np.argpartition(-scores, count - 1)[:, :count]
    best = np.where(tried[:, None] < count, np.arange(count) % tried[:, None], best)  # repeats
    return np.take_along_axis(rows, best, axis=1)


@compiled(fastmath=True)
def exemplar_posterior(
    tables: Array, pixels: Array, rows: Array, sharpness: float
) -> tuple[Array, Array]:
    """Weights ∝ exp(sharpness · exact score), and the weight of each level at each pixel."""
    weights = np.zeros(rows.shape, np.float32)
    shares = np.zeros(tables.shape, np.float32)
    for n in range(len(rows)):
        for j, row in enumerate(rows[n]):
            score = np.float32(0)
            for i in range(pixels.shape[1]):
                score += tables[n, i, pixels[row, i] >> (8 - LEVEL_BITS)]
            weights[n, j] = score
        weights[n] = np.exp(np.maximum(sharpness * (weights[n] - weights[n].max()), -30))
        weights[n] /= weights[n].sum()
        for j, row in enumerate(rows[n]):
            weight = weights[n, j]
            for i in range(pixels.shape[1]):
                shares[n, i, pixels[row, i] >> (8 - LEVEL_BITS)] += weight
    return weights, shares


@compiled(fastmath=True)
def _score(cubic: Array, pixels: Array, scores: Array) -> None:
    for n in range(len(pixels)):
        score = np.float32(0)
        for i in range(pixels.shape[1]):
            m = np.float32(pixels[n, i])
            score += m * (cubic[0, i] + m * (cubic[1, i] + m * cubic[2, i]))
        scores[n] = score


@compiled
def _cell_scores(cubics: Array, means: Array, spans: Array) -> Array:
    scores = np.full((len(cubics), (spans[:, 1] - spans[:, 0]).max()), -np.inf, np.float32)
    for n in range(len(cubics)):
        _score(cubics[n], means[spans[n, 0] : spans[n, 1]], scores[n])
    return scores


@compiled
def _open_cells(
    cubics: Array,
    pixels: Array,
    starts: Array,
    cells: Array,
    spans: Array,
    budget: int,
    rows: Array,
    scores: Array,
) -> Array:
    """Fill `rows` and `scores` from each image's `cells` in turn. Gives how many were tried."""
    tried = np.zeros(len(cubics), np.intp)
    for n in range(len(cubics)):
        for cell in cells[n, : spans[n, 1] - spans[n, 0]]:
            _score(cubics[n], pixels[starts[cell] : starts[cell + 1]], scores[n, tried[n] :])
            for row in range(starts[cell], starts[cell + 1]):
                rows[n, tried[n]] = row
                tried[n] += 1
            if tried[n] >= budget:
                break
    return tried
