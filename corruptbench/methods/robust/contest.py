"""Close calls: each class in the running refits the trusted pixels from its own exemplars."""

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.robust.channel import Channel, log_likelihoods, to_levels
from corruptbench.methods.robust.search import ExemplarIndex, best_exemplars, cubics
from corruptbench.methods.robust.subspace import FIT_STEPS, fit_subspace

CONTEST_MARGIN = 0.8  # classes this close to the best score take part
CONTEST_CLASSES, CONTEST_EXEMPLARS, CONTEST_BUDGET = 5, 24, 500
CONTEST_WEIGHT = 0.4  # over √pixels


def close_classes(scores: Array) -> Array:
    """Which classes are in the running, the best among them."""
    ranks = np.argsort(np.argsort(-scores, axis=1), axis=1)
    behind = scores.max(axis=1, keepdims=True) - scores
    return (behind < CONTEST_MARGIN) & (ranks < CONTEST_CLASSES)


def contest(
    index: ExemplarIndex,
    close: Array,
    pixels: Array,
    visible: Array,
    channel: Channel,
    outliers: Array,
) -> Array:
    """How much worse than the best each close class's own subspace fits the trusted pixels."""
    contested = np.flatnonzero(close.sum(axis=1) > 1)
    penalties = np.zeros(close.shape, np.float32)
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
    fits = np.full((len(contested), close.shape[1]), np.nan)
    fits[entries, labels] = fit.log_likelihood
    # A class left out does no better than the worst that took part.
    fits = np.fmax(fits, np.nanmin(fits, axis=1, keepdims=True))
    penalties[contested] = fits - fits.max(axis=1, keepdims=True)
    return penalties * (CONTEST_WEIGHT / pixels.shape[1] ** 0.5)
