"""The whole inference: diagnose, repair, recognise, and let close classes contest the image."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.robust.alignment import Templates, propose_shifts, shifted
from corruptbench.methods.robust.channel import Channel, log_likelihoods, to_levels
from corruptbench.methods.robust.diagnosis import diagnose
from corruptbench.methods.robust.recogniser import Recogniser
from corruptbench.methods.robust.search import ExemplarIndex, best_exemplars, cubics
from corruptbench.methods.robust.subspace import fit_subspace

FIT_STEPS = 2
UNREPAIRED_WEIGHT, UNREPAIRED_CHANGE = 6.0, 0.07
CONTEST_MARGIN = 0.8  # classes this close to the best score take part
CONTEST_CLASSES, CONTEST_EXEMPLARS, CONTEST_BUDGET = 5, 24, 500
CONTEST_WEIGHT = 0.4  # over √pixels
LEAST_CORRELATION_GAIN = 0.08  # for a shift to be tried
SHIFT_MARGIN = 0.2  # by which the shifted image's `fit_score` must win
EVIDENCE_WEIGHT = 10.0  # in `fit_score`, of one nat a pixel


class Model(NamedTuple):
    exemplars: ExemplarIndex
    recogniser: Recogniser
    templates: Templates | None  # None leaves images where they are
    spatial: bool
    contest: bool


class Estimate(NamedTuple):
    scores: Array  # (n, classes)
    repaired: Array  # (n, pixels)
    outliers: Array  # (n, pixels)
    fit_score: Array  # (n,) the best class score plus the evidence; compares two alignments


def infer(model: Model, images: Array) -> tuple[Array, Array, Array]:
    """Class probabilities, repaired images, and each pixel's probability of being an outlier."""
    images = np.clip(images, -1, 1).astype(np.float32)
    pixels = flatten(images)
    found = estimate(model, pixels, np.ones_like(pixels))
    if model.templates is not None:
        shifts, gains = propose_shifts(model.templates, images)
        rows = np.flatnonzero(gains > LEAST_CORRELATION_GAIN)
        if len(rows):
            other = _estimate_shifted(model, pixels[rows], shifts[rows])
            better = other.fit_score > found.fit_score[rows] + SHIFT_MARGIN
            for mine, theirs in zip(found, other, strict=True):
                mine[rows[better]] = theirs[better]
    # The best class has more rivals to outweigh where there are many.
    sharpness = 4 + 2 * np.log(found.scores.shape[1])
    probabilities = normalise_rows(sharpness * found.scores.astype(float))[0]
    return probabilities, found.repaired.reshape(images.shape), found.outliers.reshape(images.shape)


def estimate(model: Model, pixels: Array, visible: Array) -> Estimate:
    """score = (f(repaired) + g · f(as given) + the contest) / ((1 + g)(1 + c)).

    f is the recogniser, and c the mean change that the repair made. A repair can erase what makes
    an unusual image recognisable, so the image as given has a weight g, which fades as c grows. A
    large repair is partly invented, so c also lowers the confidence.
    """
    index, shape = model.exemplars, (len(pixels), *model.exemplars.shape)
    found = diagnose(index, pixels, visible, model.spatial)
    fit = fit_subspace(
        index, found.shortlist, pixels, visible, found.channel, found.outliers, FIT_STEPS
    )
    scores = model.recogniser.scores(fit.repaired.reshape(shape))
    fit_score = scores.max(axis=1) + EVIDENCE_WEIGHT * found.evidence / pixels.shape[1]
    retoned = found.channel.gain[:, None] * fit.repaired + found.channel.offset[:, None]
    change = np.abs(retoned - pixels).mean(axis=1, keepdims=True)
    weight = UNREPAIRED_WEIGHT * np.exp(-((change / UNREPAIRED_CHANGE) ** 2))
    scores += weight * model.recogniser.scores(pixels.reshape(shape))
    if model.contest:
        scores += _contest(index, scores, pixels, visible, found.channel, fit.outliers)
    return Estimate(scores / (1 + weight) / (1 + change), fit.repaired, fit.outliers, fit_score)


def _estimate_shifted(model: Model, pixels: Array, shifts: Array) -> Estimate:
    """The repair stays in its new place; the outliers go back to where they were seen."""
    sources, visible = shifted(model.exemplars.shape, shifts)
    found = estimate(model, np.take_along_axis(pixels, sources, axis=1), visible)
    back, seen = shifted(model.exemplars.shape, -shifts)
    return found._replace(outliers=np.take_along_axis(found.outliers, back, axis=1) * seen)


def _contest(
    index: ExemplarIndex,
    scores: Array,
    pixels: Array,
    visible: Array,
    channel: Channel,
    outliers: Array,
) -> Array:
    """How much worse than the best each close class's own subspace fits the trusted pixels."""
    ranks = np.argsort(np.argsort(-scores, axis=1), axis=1)
    behind = scores.max(axis=1, keepdims=True) - scores
    close = (behind < CONTEST_MARGIN) & (ranks < CONTEST_CLASSES)
    contested = np.flatnonzero(close.sum(axis=1) > 1)
    penalties = np.zeros_like(scores)
    if not len(contested):
        return penalties
    tables = log_likelihoods(channel.take(contested), to_levels(pixels[contested]))
    polynomials = cubics(tables) * visible[contested, None]
    entries, labels = np.nonzero(close[contested])
    rows = best_exemplars(index, polynomials[entries], CONTEST_EXEMPLARS, CONTEST_BUDGET, labels)
    at = contested[entries]
    fit = fit_subspace(
        index, rows, pixels[at], visible[at], channel.take(at), outliers[at], FIT_STEPS
    )
    fits = np.full((len(contested), scores.shape[1]), np.nan)
    fits[entries, labels] = fit.log_likelihood
    # A class left out does no better than the worst that took part.
    fits = np.fmax(fits, np.nanmin(fits, axis=1, keepdims=True))
    penalties[contested] = fits - fits.max(axis=1, keepdims=True)
    return penalties * (CONTEST_WEIGHT / pixels.shape[1] ** 0.5)
