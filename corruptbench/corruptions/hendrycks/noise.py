"""Noise, drawn independently for every channel of every pixel."""

import math
from functools import cache

import numpy as np

from corruptbench.corruptions.base import Damaged
from corruptbench.corruptions.hendrycks.sampling import (
    QUANTILES,
    RANK_BITS,
    normal_quantiles,
    ranks,
)
from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

_POISSON_BITS = 12  # a table of 256 levels by 4,096 quantiles still fits a processor's cache


def gaussian_noise(image: Array, rng: np.random.Generator, sigma: float) -> Array:
    """Adds normal noise."""
    return _add_normal(image.ravel(), ranks(rng, image.size), normal_quantiles(), 255 * sigma, 0.0)


def speckle_noise(image: Array, rng: np.random.Generator, sigma: float) -> Array:
    """Adds normal noise in proportion to each value."""
    return _add_normal(image.ravel(), ranks(rng, image.size), normal_quantiles(), 0.0, sigma)


def shot_noise(image: Array, rng: np.random.Generator, photons: int) -> Array:
    """Replaces each value v by Poisson(v · photons) / photons."""
    return _look_up(image.ravel(), ranks(rng, image.size), _poisson_quantiles(photons))


def impulse_noise(image: Array, rng: np.random.Generator, rate: float) -> Damaged:
    """Each value, with probability `rate`, becomes 0 or 1 at even odds."""
    drawn, limit = ranks(rng, *image.shape), round(rate * QUANTILES)
    struck = drawn < limit
    damaged = image * ~struck | (drawn < limit // 2) * np.uint8(255)
    mask = (
        struck[..., 0] if image.shape[2] == 1 else struck[..., 0] | struck[..., 1] | struck[..., 2]
    )
    return Damaged(damaged, mask)


@cache
def _poisson_quantiles(photons: int) -> Array:
    """For each level, the quantiles of the level that it becomes."""
    counts = np.arange(photons)  # any more is white
    means = np.arange(1, 256)[:, None] / 255 * photons
    log_factorials = [math.lgamma(count + 1) for count in counts]
    cumulative = np.exp(counts * np.log(means) - means - log_factorials).cumsum(axis=1)
    shares = (np.arange(1 << _POISSON_BITS) + 0.5) / (1 << _POISSON_BITS)
    table = np.zeros((256, len(shares)), np.uint8)
    for level, row in enumerate(cumulative, start=1):
        table[level] = np.searchsorted(row, shares) / photons * 255
    return table


@compiled
def _add_normal(levels: Array, drawn: Array, quantiles: Array, fixed: float, share: float) -> Array:
    """v + (fixed + share · v) · z, in blocks so that the arithmetic is vectorised."""
    out, z = np.empty_like(levels), np.empty(1024, np.float32)
    a, b = np.float32(fixed), np.float32(share)
    for start in range(0, len(levels), len(z)):
        block = slice(start, start + len(z))
        source, rank, target = levels[block], drawn[block], out[block]
        for i in range(len(source)):
            z[i] = quantiles[rank[i]]
        for i in range(len(source)):
            v = np.float32(source[i])
            target[i] = min(max(np.int32(v + (a + b * v) * z[i]), np.int32(0)), np.int32(255))
    return out


@compiled
def _look_up(levels: Array, drawn: Array, table: Array) -> Array:
    out = np.empty_like(levels)
    for i in range(len(levels)):
        out[i] = table[levels[i], np.uint16(drawn[i] >> (RANK_BITS - _POISSON_BITS))]
    return out
