"""How an exemplar's pixel m becomes the observed y, with both cut into levels.

    P(y | m) = (1 − π) · Σₓ Logistic(y; x, noise²) P(x | m) + π · q(y)

The noise, the outlier rate π and the outlier law q belong to the image.
"""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

LEVEL_BITS = 5
LEVELS = 1 << LEVEL_BITS
GREYS = np.linspace(-1, 1, LEVELS, dtype=np.float32)
NOISES = np.array([0.01, 0.07, 0.16, 0.3, 0.55, 0.9], np.float32)
EM_STEPS = 8


class Channel(NamedTuple):
    noise: Array  # (n,) which of `NOISES`
    outlier: Array  # (n, y): q
    rate: Array  # (n, pixels): π


def to_levels(pixels: Array) -> Array:
    return np.rint((pixels + 1) * ((LEVELS - 1) / 2)).astype(np.uint8)


@compiled
def level_of(byte: np.uint8) -> np.uint8:
    return np.uint8(byte >> (8 - LEVEL_BITS))


@compiled
def law_of(levels: Array, weights: Array) -> Array:
    """The share of one image's weight at each level. None is zero."""
    counts = np.full(LEVELS, 1 / LEVELS, np.float32)
    for i in range(len(levels)):
        counts[levels[i]] += weights[i]
    return counts / counts.sum()


@compiled
def laws_of(levels: Array, weights: Array) -> Array:
    laws = np.empty((len(levels), LEVELS), np.float32)
    for n in range(len(levels)):
        laws[n] = law_of(levels[n], weights[n])
    return laws


def inlier_laws(law: Array) -> Array:
    """P(y | m) under each noise, from P(x | m). The end levels take the tails, as clipping does."""
    edges = np.r_[-np.inf, (GREYS[1:] + GREYS[:-1]) / 2, np.inf]
    steepness = np.pi / 12**0.5 / NOISES[:, None, None]
    transfer = np.diff(np.tanh((edges[:, None] - GREYS) * steepness), axis=1) / 2 + 1e-7
    return (transfer @ law).astype(np.float32)


def log_likelihoods(laws: Array, channel: Channel, levels: Array, visible: Array) -> Array:
    """log P(yᵢ | m) for each pixel i and each level m that an exemplar may have there."""
    tables = _likelihoods(laws, *channel, levels, visible)
    return np.log(tables, out=tables)


@compiled(fastmath=True)
def _likelihoods(
    laws: Array, noise: Array, outlier: Array, rate: Array, levels: Array, visible: Array
) -> Array:
    tables = np.empty((*levels.shape, LEVELS), np.float32)
    for n in range(len(levels)):
        law = laws[noise[n]]
        for i in range(levels.shape[1]):
            y, kept = levels[n, i], visible[n, i] * (np.float32(1) - rate[n, i])
            other = rate[n, i] * outlier[n, y] if visible[n, i] else np.float32(1)
            for m in range(LEVELS):
                tables[n, i, m] = kept * law[y, m] + other
    return tables


def outlier_likelihood(channel: Channel, levels: Array) -> Array:
    """πᵢ q(yᵢ)."""
    return channel.rate * channel.outlier.take(levels + LEVELS * np.arange(len(levels))[:, None])


def outlier_posterior(channel: Channel, levels: Array, inlier: Array) -> Array:
    """oᵢ = πᵢ q(yᵢ) / (πᵢ q(yᵢ) + (1 − πᵢ) pᵢ), given each pixel's likelihood p as an inlier."""
    outlier = outlier_likelihood(channel, levels)
    return outlier / (outlier + (1 - channel.rate) * inlier)


def fit_channel(pairs: Array, laws: Array, pixels: int, noise_cost: float) -> tuple[Channel, Array]:
    """The most probable channel, and its log evidence against the image's own histogram.

    `pairs` (n, y, m) counts observed levels against the exemplars'.
    """
    count = len(pairs)
    mass, mixed = outlier_masses(pairs, laws, EM_STEPS)
    logs = np.log(mixed, out=mixed).reshape(count, len(laws), -1)
    evidence = (logs @ pairs.reshape(count, -1, 1))[..., 0]
    seen = pairs.sum(axis=2)
    total = seen.sum(axis=1, keepdims=True)
    evidence[:, 1:] -= noise_cost * total
    baseline = (seen * np.log(seen / total + 1e-9)).sum(axis=1)

    noise = evidence.argmax(axis=1)
    mass = mass[np.arange(count), noise]
    rate = mass.sum(axis=1, keepdims=True)
    channel = Channel(noise, mass / rate, np.repeat(rate, pixels, axis=1))
    return channel, evidence.max(axis=1) - baseline


@compiled(fastmath=True)
def outlier_masses(pairs: Array, laws: Array, steps: int) -> tuple[Array, Array]:
    """u = π q under each noise, and P(y | m) with it.

    EM: u(y) ← Σₘ n(y, m) u(y) / P(y | m) / Σ n.
    """
    masses = np.empty((len(pairs), len(laws), LEVELS), np.float32)
    mixed = np.empty((*masses.shape, LEVELS), np.float32)
    share = np.empty(LEVELS, np.float32)
    by_m = np.ascontiguousarray(laws.transpose(0, 2, 1))  # so that the inner loops run over y
    for n in range(len(pairs)):
        counts, seen = np.ascontiguousarray(pairs[n].T), pairs[n].sum(axis=1)
        # Three pseudo-counts for inliers and a trace for each level keep π inside (0, 1).
        total = seen.sum() + np.float32(3)
        for noise in range(len(laws)):
            mass = np.float32(0.3) * (seen + np.float32(0.1)) / total
            for _ in range(steps):
                kept = np.float32(1) - mass.sum()
                share[:] = 0
                for m in range(LEVELS):
                    for y in range(len(mass)):
                        share[y] += counts[m, y] / (kept * by_m[noise, m, y] + mass[y])
                for y in range(LEVELS):
                    mass[y] = (share[y] * mass[y] + np.float32(0.01)) / total
            kept = np.float32(1) - mass.sum()
            for y in range(LEVELS):
                masses[n, noise, y] = mass[y]
                for m in range(LEVELS):
                    mixed[n, noise, y, m] = kept * laws[noise, y, m] + mass[y]
    return masses, mixed
