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
            codes,
            cell_codes,
            starts,
            cell_labels,
            np.ascontiguousarray(parabola, np.float32),
            axes,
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
    rows, scores = _empty_ranking((len(images), count))
    for n, image in enumerate(images):
        opened, cell_scores = _empty_ranking((cells,))
        _rank_codes(queries[image], cell_codes, spans[n, 0], spans[n, 1], opened, cell_scores)
        near, near_scores = _empty_ranking((rescored,))
        for cell in opened:
            if cell >= 0:
                start, stop = starts[cell], starts[cell + 1]
                _rank_codes(queries[image], codes, start, stop, near, near_scores)
        for row in near:
            if row >= 0:
                _enter(row, _exact_score(tables[image], pixels[row]), rows[n], scores[n])
    return rows, scores


@compiled
def _empty_ranking(shape: tuple[int, ...]) -> tuple[Array, Array]:
    return np.full(shape, -1, np.intp), np.full(shape, -np.inf, np.float32)


@compiled(fastmath={"reassoc", "contract"})
def _rank_codes(
    query: Array, codes: Array, start: int, stop: int, rows: Array, scores: Array
) -> None:
    for row in range(start, stop):
        score = np.float32(0)
        for k in range(len(query)):
            score += query[k] * codes[np.uintp(row), k]
        if score > scores[-1]:
            _enter(row, score, rows, scores)


@compiled(fastmath={"reassoc"})
def _exact_score(table: Array, pixels: Array) -> np.float32:
    score = np.float32(0)
    for i in range(len(pixels)):
        score += table[i, level_of(pixels[i])]
    return score


@compiled
def _enter(row: int, score: float, rows: Array, scores: Array) -> None:
    """Insert into a ranking, best first, from which the last falls out."""
    one = np.uintp(1)  # unsigned indices are not checked for wrapping around
    place = np.uintp(len(rows)) - one
    if score > scores[place]:
        while place and scores[place - one] < score:
            rows[place], scores[place] = rows[place - one], scores[place - one]
            place -= one
        rows[place], scores[place] = row, score
