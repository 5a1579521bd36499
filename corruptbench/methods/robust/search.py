"""Find the exemplars under which a damaged image is most likely.

An exemplar m scores Σᵢ Sᵢ(mᵢ), where Sᵢ is a table over levels. With each table replaced by a
parabola, that is an inner product with (m, m²), which a short code of principal components nearly
keeps. Codes choose the cells to open and the exemplars worth an exact score.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.keys.compiled import compiled
from corruptbench.methods.robust.channel import GREYS, LEVELS, inlier_laws, level_of
from corruptbench.methods.robust.exemplars import Exemplars, blocks, principal_axes
from corruptbench.methods.robust.leave_one_out import SAMPLE
from corruptbench.methods.robust.plane import from_bytes, warp

_BISECTIONS = 24  # scores that are still not parted are sorted


class ExemplarIndex(NamedTuple):
    """The exemplars, drawn out."""

    shape: tuple[int, ...]  # (height, width), after the channels if there are several
    pixels: Array  # (exemplars, pixels) bytes
    labels: Array
    codes: Array  # (exemplars, code)
    cell_codes: Array  # (cells, code)
    cell_starts: Array
    cell_labels: Array
    parabola: Array  # (levels, 2): from a table to the coefficients of m and m²
    axes: Array  # (2 · pixels, code)
    inlier_laws: Array  # (noises, y, m)
    mean: Array  # (pixels,)
    median: float  # of a typical training image
    span: float
    greys: Array  # (levels,) the share of the training pixels that has each

    @classmethod
    def of(cls, exemplars: Exemplars, code: int) -> Self:
        images, sources, warps, starts, cell_labels, law = exemplars
        pixels = flatten(warp(images, sources, warps))
        sample = pixels[:: 1 + len(pixels) // SAMPLE]
        axes = principal_axes(_powers(sample), code)
        codes = np.concatenate([_powers(block) @ axes for block in blocks(pixels)])
        # As bytes, since a search waits on memory. A query's ranking ignores the offset.
        codes -= codes.mean(axis=0)
        steps = np.abs(codes).max(axis=0) / 127 + 1e-12
        codes /= steps
        cell_codes = np.stack([codes[a:b].mean(axis=0) for a, b in pairwise(starts)])

        counts = np.histogram(sample, LEVELS, (0, 256))[0] + 1
        greys = (counts / counts.sum()).astype(np.float32)
        root = np.sqrt(greys)
        parabola = (np.linalg.pinv(np.vander(GREYS, 3, True) * root[:, None]) * root)[1:].T
        median, span = (np.median(f(from_bytes(sample), 1)) for f in (np.median, np.ptp))
        return cls(
            images.shape[1:],
            pixels,
            np.repeat(cell_labels, np.diff(starts)),
            np.rint(codes).astype(np.int8),
            np.rint(cell_codes).astype(np.int8),
            starts,
            cell_labels,
            np.ascontiguousarray(parabola, np.float32),
            axes * steps,
            inlier_laws(law),
            from_bytes(sample).mean(axis=0),
            float(median),
            float(span),
            greys,
        )


class Query(NamedTuple):
    tables: Array  # (n, pixels, levels)
    codes: Array  # (n, code)

    @classmethod
    def of(cls, index: ExemplarIndex, tables: Array) -> Self:
        coefficients = (tables @ index.parabola).mT.reshape(len(tables), 1, -1)
        return cls(tables, (coefficients @ index.axes)[:, 0])


def best_exemplars(
    index: ExemplarIndex,
    query: Query,
    count: int,
    cells: int,
    rescored: int,
    among: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """The rows and exact scores of the best `count` exemplars, best first; -1 pads the rows.

    There is one search an image, or one for each (image, label) that `among` lists.
    """
    images = np.arange(len(query.codes))
    spans = np.tile([0, len(index.cell_labels)], (len(images), 1))
    if among is not None:
        images, labels = among
        spans = np.searchsorted(index.cell_labels, np.column_stack([labels, labels + 1]))
    arrays = index.pixels, index.codes, index.cell_codes, index.cell_starts
    return _search(*query, images, spans, *arrays, count, cells, max(rescored, count))


def _powers(pixels: Array) -> Array:
    greys = from_bytes(pixels)
    return np.concatenate([greys, greys * greys], axis=1)


@compiled
def _search(
    tables: Array,
    queries: Array,
    images: Array,
    spans: Array,
    pixels: Array,
    codes: Array,
    cell_codes: Array,
    starts: Array,
    count: int,
    cells: int,
    rescored: int,
) -> tuple[Array, Array]:
    rows = np.full((len(images), count), -1, np.intp)
    scores = np.full((len(images), count), -np.inf, np.float32)
    for n, image in enumerate(images):
        opened = _best_codes(queries[image], cell_codes, spans[n, :1], spans[n, 1:], cells)
        near = _best_codes(queries[image], codes, starts[opened], starts[opened + 1], rescored)
        exact = _exact_scores(tables[image], pixels, near)
        best = _highest(exact, count)
        best = best[np.argsort(-exact[best])]
        rows[n, : len(best)], scores[n, : len(best)] = near[best], exact[best]
    return rows, scores


@compiled(fastmath={"reassoc", "contract"})
def _best_codes(query: Array, codes: Array, starts: Array, stops: Array, count: int) -> Array:
    """Of the rows in these ranges, those with the highest products."""
    total, place = (stops - starts).sum(), np.uintp(0)  # unsigned indices need no wrapping
    rows, scores = np.empty(total, np.intp), np.empty(total, np.float32)
    for span in range(len(starts)):
        for row in range(starts[span], stops[span]):
            score = np.float32(0)
            for k in range(len(query)):
                score += query[k] * np.float32(codes[np.uintp(row), k])
            rows[place], scores[place] = row, score
            place += np.uintp(1)
    return rows[_highest(scores, count)]


@compiled
def _highest(scores: Array, count: int) -> Array:
    """The places of the `count` highest. Counting vectorises, so it bisects for a threshold."""
    if len(scores) <= count:
        return np.arange(len(scores))
    low, high, above = scores.min(), scores.max(), len(scores)
    for _ in range(_BISECTIONS):
        middle, passed = (low + high) / np.float32(2), np.int32(0)
        for i in range(len(scores)):
            passed += np.int32(scores[i] >= middle)
        if passed < count:
            high = middle
        else:
            low, above = middle, int(passed)
        if above == count:
            break
    places, found = np.empty(above + 1, np.intp), np.uintp(0)
    for i in range(len(scores)):
        places[found] = i
        found += np.uintp(scores[i] >= low)
    places = places[:above]
    return places if above == count else places[np.argsort(-scores[places])[:count]]


@compiled(fastmath={"reassoc"})
def _exact_scores(table: Array, pixels: Array, rows: Array) -> Array:
    scores = np.empty(len(rows), np.float32)
    for j in range(len(rows)):
        score, row = np.float32(0), np.uintp(rows[j])
        for i in range(pixels.shape[1]):
            score += table[i, level_of(pixels[row, i])]
        scores[j] = score
    return scores
