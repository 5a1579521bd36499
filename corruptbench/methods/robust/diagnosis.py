"""What happened to an image: alternate between its best exemplars and its channel."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.robust.channel import (
    GREYS,
    LEVELS,
    Channel,
    fit_channel,
    histograms,
    log_likelihoods,
    to_levels,
    transfer,
)
from corruptbench.methods.robust.mask import NEIGHBOURHOODS, outlier_rates
from corruptbench.methods.robust.search import (
    ExemplarIndex,
    best_exemplars,
    cubics,
    exemplar_posterior,
)

SHORTLIST = 40
BUDGETS = 1000, 4000  # exemplars tried in each round
MASK_STEPS = 5
FIRST_RATE, FIRST_NOISE = 0.3, 0.05
SHARPNESS = 4.0  # over √pixels: neighbouring pixels are far from independent evidence
GAIN_LIMITS = 0.05, 3.0
STRETCH_COST = 5.0


class Diagnosis(NamedTuple):
    channel: Channel
    outliers: Array  # (n, pixels): posterior probabilities
    shortlist: Array  # (n, SHORTLIST) rows of the index
    weights: Array  # (n, SHORTLIST)
    evidence: Array  # (n,)


def diagnose(index: ExemplarIndex, pixels: Array, visible: Array, spatial: bool) -> Diagnosis:
    """`pixels` is (n, pixels) in [-1, 1]; where `visible` is 0 they count for nothing."""
    ones = np.ones(len(pixels), np.float32)
    channel = _first_channel(index, pixels, ones, 0 * ones)
    found = _round(index, pixels, visible, channel, BUDGETS[0], spatial)

    # A faded image looks like nothing but outliers, so it also starts from a stretched tone.
    gain = np.ptp(pixels, axis=1) / max(index.lightest - index.darkest, 1e-3)
    gain = np.clip(gain, *GAIN_LIMITS)
    offset = pixels.min(axis=1) - gain * index.darkest
    faded = np.flatnonzero(np.abs(gain - 1) + np.abs(offset) > 0.15)
    channel = found.channel
    if len(faded):
        start = _first_channel(index, pixels[faded], gain[faded], offset[faded])
        other = _round(index, pixels[faded], visible[faded], start, BUDGETS[0], spatial)
        better = other.evidence > found.evidence[faded] + STRETCH_COST
        for mine, theirs in zip(channel, other.channel, strict=True):
            mine[faded[better]] = theirs[better]
    for budget in BUDGETS[1:]:
        found = _round(index, pixels, visible, channel, budget, spatial)
        channel = found.channel
    return found


def outlier_posterior(channel: Channel, levels: Array, inlier: Array) -> Array:
    """oᵢ = πᵢ q(yᵢ) / (πᵢ q(yᵢ) + (1 − πᵢ) pᵢ), given each pixel's likelihood p as an inlier."""
    outlier = channel.rate * channel.outlier[np.arange(len(levels))[:, None], levels]
    return outlier / (outlier + (1 - channel.rate) * inlier)


def _first_channel(index: ExemplarIndex, pixels: Array, gain: Array, offset: Array) -> Channel:
    noise = np.full_like(gain, FIRST_NOISE)
    inlier = transfer(gain, offset, noise) @ index.law
    outlier = _law_of(to_levels(pixels), np.ones_like(pixels))
    return Channel(gain, offset, noise, inlier, outlier, np.full_like(pixels, FIRST_RATE))


def _round(
    index: ExemplarIndex,
    pixels: Array,
    visible: Array,
    channel: Channel,
    budget: int,
    spatial: bool,
) -> Diagnosis:
    count, size = pixels.shape
    levels, images = to_levels(pixels), np.arange(count)[:, None]
    tables = log_likelihoods(channel, levels)
    tables *= visible[..., None]
    shortlist = best_exemplars(index, cubics(tables), SHORTLIST, budget)
    weights, shares = exemplar_posterior(tables, index.pixels, shortlist, SHARPNESS / size**0.5)

    def inlier_likelihood(channel: Channel) -> Array:
        return np.einsum("nim,nim->ni", shares, channel.inlier[images, levels])

    trust = visible * (1 - outlier_posterior(channel, levels, inlier_likelihood(channel)))
    gain, offset = _regress(pixels, shares @ (GREYS @ index.law), trust)
    pairs = ((levels[:, None] == np.arange(LEVELS)[:, None]) * visible[:, None]) @ shares
    channel, evidence = fit_channel(
        pairs, index.law, np.c_[channel.gain, gain], np.c_[channel.offset, offset]
    )
    channel = channel._replace(rate=np.repeat(channel.rate, size, axis=1))

    inlier = inlier_likelihood(channel)
    outliers = outlier_posterior(channel, levels, inlier)
    coupling = np.zeros((count, 1 + NEIGHBOURHOODS), np.float32)
    for _ in range(MASK_STEPS if spatial else 0):
        known = np.where(visible, outliers, channel.rate).reshape(count, *index.shape)
        rate, coupling = outlier_rates(known, coupling)
        channel = channel._replace(rate=rate, outlier=_law_of(levels, outliers * visible))
        outliers = outlier_posterior(channel, levels, inlier)
    return Diagnosis(channel, outliers, shortlist, weights, evidence)


def _law_of(levels: Array, weights: Array) -> Array:
    counts = histograms(levels, weights) + 0.02
    return counts / counts.sum(axis=1, keepdims=True)


def _regress(observed: Array, expected: Array, weights: Array) -> tuple[Array, Array]:
    """The gain and offset of the weighted least-squares line from `expected` to `observed`."""
    weights = (weights + 1e-6) / (weights + 1e-6).sum(axis=1, keepdims=True)
    mean = (weights * expected).sum(axis=1)
    centred = expected - mean[:, None]
    gain = (weights * centred * observed).sum(1) / ((weights * centred**2).sum(1) + 1e-4)
    gain = np.clip(gain, *GAIN_LIMITS)
    return gain, (weights * observed).sum(axis=1) - gain * mean
