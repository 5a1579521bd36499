"""What happened to an image: its shift, its tone, its channel and its best exemplars."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled
from corruptbench.methods.robust.alignment import Templates, propose_shifts, shifted
from corruptbench.methods.robust.channel import (
    LEVELS,
    Channel,
    fit_channel,
    laws_of,
    level_of,
    log_likelihoods,
    outlier_posterior,
    to_levels,
)
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.mask import fit_mask
from corruptbench.methods.robust.plane import from_bytes
from corruptbench.methods.robust.recogniser import Recogniser
from corruptbench.methods.robust.search import ExemplarIndex, Query, best_exemplars
from corruptbench.methods.robust.tone import brightened, retoned, stretched, veil_of

_NEGLIGIBLE = 0.02  # an exemplar's weight, or a change of tone
_FIRST_NOISE = 2  # of `NOISES`
_GLANCE = 3  # times fewer exemplars in a first search
_GAINS = [2 ** (thirds / 3) for thirds in (1, 2, 3, 4)]


class View(NamedTuple):
    """An image with a shift and a tone undone."""

    moved: Array  # (n, pixels) with the shift alone undone
    pixels: Array  # (n, pixels)
    visible: Array  # (n, pixels): 0 where the shift brought nothing, else 1
    shift: Array  # (n, 2)
    is_retoned: Array  # (n,)


class Diagnosis(NamedTuple):
    view: View
    channel: Channel
    shortlist: Array  # (n, k) rows of the index, or -1
    weights: Array  # (n, k)
    evidence: Array  # (n,) in nats, for the exemplars against the image's own histogram


@dataclass(frozen=True)
class Diagnoser:
    index: ExemplarIndex
    alignment: tuple[Templates, Recogniser] | None  # None leaves images where they are
    spatial: bool
    constants: Constants

    def __call__(self, pixels: Array) -> tuple[Diagnosis, Array, Query]:
        """Also each pixel's posterior of being an outlier, and the last search."""
        index, count = self.index, len(pixels)
        still = np.zeros((count, 2), int), np.zeros(count, bool)
        plain = View(pixels, pixels.copy(), np.ones_like(pixels), *still)
        found = self._first_look(plain)

        # A faded or veiled image looks like nothing but outliers, so it gets a second start.
        veil = veil_of(pixels, index.mean, index.shape)
        rows = np.flatnonzero(np.ptp(pixels - veil, axis=1) < 0.9 * index.span)
        wide = stretched(pixels[rows], veil[rows], index.median, index.span)
        view = _take(found.view, rows)._replace(pixels=wide, is_retoned=rows >= 0)
        found = self._better(found, rows, view)

        found, _ = self._refine(self._lit(self._aligned(found, pixels), plain))
        found, query = self._look(found.view, found.channel, 1)
        return *self._refine(found), query

    def _aligned(self, found: Diagnosis, pixels: Array) -> Diagnosis:
        """Try the shifts that raise the correlation with a template by more than chance does.

        In a strange light some shift matches the pixels a little better, and spoils the edges. So
        it also costs the square of what it loses in nearness to the recogniser's centres.
        """
        if self.alignment is None:
            return found
        shape, c, start = self.index.shape, self.constants, found.view
        templates, recognise = self.alignment

        def nearness(images: Array) -> Array:
            return recognise(images.reshape(-1, *shape)).similarities.max(axis=1)

        proposed = propose_shifts(templates, pixels.reshape(-1, *shape), c.shifts)
        for shifts, gains in zip(*proposed, strict=True):
            rows = np.flatnonzero(gains > c.shift_gain / pixels.shape[1] ** 0.5)
            if not len(rows):
                break
            sources, visible = shifted(shape, shifts[rows])
            view = _take(start, rows)
            moved, toned = (np.take_along_axis(a, sources, axis=1) for a in view[:2])
            lost = np.maximum(nearness(view.pixels) - nearness(toned), 0)
            view = View(moved, toned, visible, shifts[rows], view.is_retoned)
            found = self._better(found, rows, view, lost**2)
        return found

    def _lit(self, found: Diagnosis, plain: View) -> Diagnosis:
        """Try more light where most pixels seem to be outliers, as a dark image's all do.

        A regression cannot find that gain, since it trusts only the pixels that fit already. Levels
        are cut after the gain, so a dark image gets finer ones. A choice among so few has no cost.
        """
        rows = np.flatnonzero((found.channel.rate[:, 0] > 0.5) & ~found.view.is_retoned)
        view = _take(plain, rows)
        for gain in _GAINS:
            found = self._better(found, rows, view._replace(pixels=brightened(view.pixels, gain)))
        return found

    def _first_look(self, view: View) -> Diagnosis:
        noise = np.full(len(view.pixels), _FIRST_NOISE, np.intp)
        outlier = laws_of(to_levels(view.pixels), view.visible)
        rate = np.full_like(view.pixels, self.constants.first_rate)
        return self._look(view, Channel(noise, outlier, rate), _GLANCE)[0]

    def _look(self, view: View, channel: Channel, haste: int) -> tuple[Diagnosis, Query]:
        """Shortlist the best exemplars under one channel, and fit a better one to them."""
        index, c = self.index, self.constants
        tables = log_likelihoods(index.inlier_laws, channel, to_levels(view.pixels), view.visible)
        query = Query.of(index, tables)
        effort = c.cells // haste, c.rescored // haste
        shortlist, scores = best_exemplars(index, query, c.shortlist, *effort)
        # Over √pixels, since neighbouring pixels are far from independent evidence.
        weights = np.exp((scores - scores[:, :1]) * (c.sharpness / tables.shape[1] ** 0.5))
        weights *= weights > _NEGLIGIBLE
        return self._explain(view, shortlist, weights / weights.sum(axis=1, keepdims=True)), query

    def _explain(self, view: View, shortlist: Array, weights: Array) -> Diagnosis:
        index, size = self.index, view.pixels.shape[1]
        pairs = count_pairs(to_levels(view.pixels), view.visible, index.pixels, shortlist, weights)
        channel, evidence = fit_channel(pairs, index.inlier_laws, size, self.constants.noise_cost)
        return Diagnosis(view, channel, shortlist, weights, evidence)

    def _refine(self, found: Diagnosis) -> tuple[Diagnosis, Array]:
        """Try the tone that the shortlist suggests, then let the rate vary over the image."""
        index, c, view = self.index, self.constants, found.view
        levels, inlier, expected = self._expectations(found)
        trust = view.visible * (1 - outlier_posterior(found.channel, levels, inlier))
        pixels = retoned(view.moved, expected, trust, index.shape, c.field_order, c.field_ridge)
        rows = np.flatnonzero((trust * np.abs(pixels - view.pixels)).mean(axis=1) > _NEGLIGIBLE)
        if len(rows):
            other = _take(view, rows)._replace(pixels=pixels[rows], is_retoned=rows >= 0)
            other = self._explain(other, found.shortlist[rows], found.weights[rows])
            wins = self._merit(other) > self._merit(found)[rows]
            rows, other = rows[wins], _take(other, wins)
            found = _put(found, rows, other)
            levels[rows], inlier[rows], _ = self._expectations(other)
        if self.spatial:
            channel = fit_mask(found.channel, levels, inlier, view.visible, index.shape, c)
            found = found._replace(channel=channel)
        return found, outlier_posterior(found.channel, levels, inlier)

    def _expectations(self, found: Diagnosis) -> tuple[Array, Array, Array]:
        levels, laws = to_levels(found.view.pixels), self.index.inlier_laws[found.channel.noise]
        inlier, expected = average(levels, laws, self.index.pixels, found.shortlist, found.weights)
        return levels, inlier, from_bytes(expected)

    def _better(self, found: Diagnosis, rows: Array, view: View, cost: Any = 0) -> Diagnosis:
        """`found`, with another view of some rows where that explains them better."""
        if not len(rows):
            return found
        other = self._first_look(view)
        wins = self._merit(other) - cost > self._merit(found)[rows]
        return _put(found, rows[wins], _take(other, wins))

    def _merit(self, found: Diagnosis) -> Array:
        """The log posterior of a view, in nats a pixel. The prior favours an untouched image."""
        c, view, size = self.constants, found.view, found.view.pixels.shape[1]
        evidence = found.evidence / size * (1 - c.tone_share * view.is_retoned)
        # A change has two free numbers, which could explain a few features entirely.
        cost = c.change_cost + 2 * np.log(LEVELS) / size
        return evidence - cost * np.add(view.is_retoned, view.shift.any(axis=1), dtype=int)


def _take(record: Any, rows: Array) -> Any:
    """Some images' share of nested named tuples of arrays."""
    return record._make(_take(f, rows) if isinstance(f, tuple) else f[rows] for f in record)


def _put(record: Any, rows: Array, other: Any) -> Any:
    if isinstance(record, tuple):
        return type(record)(*(_put(a, rows, b) for a, b in zip(record, other, strict=True)))
    record = record.copy()
    record[rows] = other
    return record


@compiled
def count_pairs(levels: Array, visible: Array, pixels: Array, rows: Array, weights: Array) -> Array:
    """(n, y, m): how often the image has the level y where its shortlist has m."""
    pairs = np.zeros((len(rows), LEVELS, LEVELS), np.float32)
    for n in range(len(rows)):
        for j in range(rows.shape[1]):
            weight = weights[n, j]
            if weight > 0:
                counts, exemplar = pairs[n], pixels[rows[n, j]]
                for i in range(len(exemplar)):
                    counts[levels[n, i], level_of(exemplar[i])] += weight * visible[n, i]
    return pairs


@compiled
def average(
    levels: Array, laws: Array, pixels: Array, rows: Array, weights: Array
) -> tuple[Array, Array]:
    """Over the shortlist: each pixel's likelihood as an inlier, and its expected byte."""
    inlier, expected = np.zeros(levels.shape, np.float32), np.zeros(levels.shape, np.float32)
    for n in range(len(rows)):
        for j in range(rows.shape[1]):
            weight = weights[n, j]
            if weight > 0:
                law, exemplar = laws[n], pixels[rows[n, j]]
                for i in range(len(exemplar)):
                    inlier[n, i] += weight * law[levels[n, i], level_of(exemplar[i])]
                for i in range(len(exemplar)):
                    expected[n, i] += weight * exemplar[i]
    return inlier, expected
