"""The whole inference: diagnose, repair, recognise, and let close classes contest the image."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.robust.alignment import Templates, propose_shifts, shifted
from corruptbench.methods.robust.channel import Channel, log_likelihoods, to_levels
from corruptbench.methods.robust.diagnosis import diagnose
from corruptbench.methods.robust.recogniser import Recogniser
from corruptbench.methods.robust.search import Library, best_exemplars, cubics
from corruptbench.methods.robust.subspace import fit_subspace

FIT_STEPS = 2
UNREPAIRED_WEIGHT, UNREPAIRED_CHANGE = 6.0, 0.07
CONTEST_MARGIN = 0.8  # classes this close to the best score take part
CONTEST_CLASSES, CONTEST_EXEMPLARS, CONTEST_BUDGET = 5, 24, 500
CONTEST_WEIGHT = 0.4  # over √pixels
SHIFT_PROMISE = 0.08  # the gain in correlation that earns a second reading
SHIFT_COST = 0.2  # the merit by which that reading must win
EVIDENCE_MERIT = 10.0  # of one nat a pixel


class Model(NamedTuple):
    library: Library
    recogniser: Recogniser
    templates: Templates | None  # None leaves images where they are
    spatial: bool
    contest: bool


class Reading(NamedTuple):
    scores: Array  # (n, classes)
    repaired: Array  # (n, pixels)
    outliers: Array  # (n, pixels)
    merit: Array  # (n,) compares two readings of one image


def infer(model: Model, images: Array) -> tuple[Array, Array, Array]:
    """Class probabilities, repaired images, and each pixel's probability of being an outlier."""
    images = np.clip(images, -1, 1).astype(np.float32)
    pixels = flatten(images)
    found = read(model, pixels, np.ones_like(pixels))
    if model.templates is not None:
        shifts, promise = propose_shifts(model.templates, images)
        rows = np.flatnonzero(promise > SHIFT_PROMISE)
        if len(rows):
            other = _read_shifted(model, pixels[rows], shifts[rows])
            better = other.merit > found.merit[rows] + SHIFT_COST
            for mine, theirs in zip(found, other, strict=True):
                mine[rows[better]] = theirs[better]
    # The best class has more rivals to outweigh where there are many.
    sharpness = 4 + 2 * np.log(found.scores.shape[1])
    probabilities = normalise_rows(sharpness * found.scores.astype(float))[0]
    return probabilities, found.repaired.reshape(images.shape), found.outliers.reshape(images.shape)


def read(model: Model, pixels: Array, visible: Array) -> Reading:
    """score = (f(repaired) + g · f(as given) + the contest) / ((1 + g)(1 + c)).

    f is the recogniser, and c the mean change that the repair made. A repair can erase what makes
    an unusual image recognisable, so the image as given has a say g, which fades as c grows. A
    large repair is partly invented, so c also lowers the confidence.
    """
    library, shape = model.library, (len(pixels), *model.library.shape)
    found = diagnose(library, pixels, visible, model.spatial)
    fit = fit_subspace(
        library, found.shortlist, pixels, visible, found.channel, found.outliers, FIT_STEPS
    )
    scores = model.recogniser.scores(fit.repaired.reshape(shape))
    merit = scores.max(axis=1) + EVIDENCE_MERIT * found.evidence / pixels.shape[1]
    retoned = found.channel.gain[:, None] * fit.repaired + found.channel.offset[:, None]
    change = np.abs(retoned - pixels).mean(axis=1, keepdims=True)
    say = UNREPAIRED_WEIGHT * np.exp(-((change / UNREPAIRED_CHANGE) ** 2))
    scores += say * model.recogniser.scores(pixels.reshape(shape))
    if model.contest:
        scores += _contest(library, scores, pixels, visible, found.channel, fit.outliers)
    return Reading(scores / (1 + say) / (1 + change), fit.repaired, fit.outliers, merit)


def _read_shifted(model: Model, pixels: Array, shifts: Array) -> Reading:
    """The repair stays in its new place; the outliers go back to where they were seen."""
    sources, visible = shifted(model.library.shape, shifts)
    found = read(model, np.take_along_axis(pixels, sources, axis=1), visible)
    back, seen = shifted(model.library.shape, -shifts)
    return found._replace(outliers=np.take_along_axis(found.outliers, back, axis=1) * seen)


def _contest(
    library: Library,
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
    rows = best_exemplars(library, polynomials[entries], CONTEST_EXEMPLARS, CONTEST_BUDGET, labels)
    at = contested[entries]
    fit = fit_subspace(
        library, rows, pixels[at], visible[at], channel.take(at), outliers[at], FIT_STEPS
    )
    fits = np.full((len(contested), scores.shape[1]), np.nan)
    fits[entries, labels] = fit.log_likelihood
    # A class left out does no better than the worst that took part.
    fits = np.fmax(fits, np.nanmin(fits, axis=1, keepdims=True))
    penalties[contested] = fits - fits.max(axis=1, keepdims=True)
    return penalties * (CONTEST_WEIGHT / pixels.shape[1] ** 0.5)
