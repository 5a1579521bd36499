"""How a clean pixel x becomes the observed y, with both cut into levels.

    P(y | x) = (1 − π) · Logistic(y; gain · x + offset, noise²) + π · q(y)

The tone (gain, offset), the noise, the outlier rate π and the outlier law q belong to the image.
"""

from typing import NamedTuple

import numpy as np

from corruptbench.compiled import compiled
from corruptbench.images import Array

LEVEL_BITS = 5
LEVELS = 1 << LEVEL_BITS
GREYS = np.linspace(-1, 1, LEVELS, dtype=np.float32)
# Tone 0 is the untouched one, 1 the previous estimate and 2 a new one.
CANDIDATES = np.array(
    [(0, noise) for noise in (0.01, 0.07, 0.16, 0.3, 0.55, 0.9)]
    + [(1, 0.01), (2, 0.04), (2, 0.16), (2, 0.4)],
    dtype=[("tone", np.intp), ("noise", np.float32)],
)
TONE_COST, NOISE_COST = 0.1, 0.01  # in nats a pixel: the prior favours an untouched image
EM_STEPS = 8


class Channel(NamedTuple):
    gain: Array  # (n,)
    offset: Array  # (n,)
    noise: Array  # (n,)
    inlier: Array  # (n, y, m): P(y | the exemplar's level m) for an inlier
    outlier: Array  # (n, y): q
    rate: Array  # (n, pixels): π

    def take(self, rows: Array) -> "Channel":
        return Channel._make(field[rows] for field in self)


def to_levels(pixels: Array) -> Array:
    return np.rint((pixels + 1) * ((LEVELS - 1) / 2)).astype(np.intp)


def histograms(levels: Array, weights: Array) -> Array:
    """The total weight at each level, for each row."""
    bins = levels + LEVELS * np.arange(len(levels))[:, None]
    totals = np.bincount(bins.ravel(), weights.ravel(), len(levels) * LEVELS)
    return totals.reshape(-1, LEVELS).astype(np.float32)


def transfer(gain: Array, offset: Array, noise: Array) -> Array:
    """An inlier's P(y | x), (..., y, x). The end levels take the tails, as clipping does."""
    edges = np.r_[-np.inf, (GREYS[1:] + GREYS[:-1]) / 2, np.inf].astype(np.float32)
    centres = gain[..., None] * GREYS + offset[..., None]
    steepness = np.pi / 12**0.5 / noise[..., None, None]
    return (
        np.diff(np.tanh((edges[:, None] - centres[..., None, :]) * steepness), axis=-2) / 2 + 1e-7
    )


def log_likelihoods(channel: Channel, levels: Array) -> Array:
    """log P(yᵢ | m) for each pixel i and each level m that an exemplar may have there."""
    images = np.arange(len(levels))[:, None]
    table = channel.inlier[images, levels]
    table *= (1 - channel.rate)[..., None]
    table += (channel.rate * channel.outlier[images, levels])[..., None]
    return np.log(table, out=table)


def fit_channel(pairs: Array, law: Array, gains: Array, offsets: Array) -> tuple[Channel, Array]:
    """The most probable channel, and its log evidence against the image's own histogram.

    `pairs` (n, y, m) counts observed levels against the exemplars', and `law` is P(x | m).
    The candidates are the untouched tone and two others, (n, 2), at the noises of `CANDIDATES`.
    """
    count = len(pairs)
    tones, noises = CANDIDATES["tone"], CANDIDATES["noise"]
    gains = np.insert(gains, 0, 1, axis=1).take(tones, axis=1)
    offsets = np.insert(offsets, 0, 0, axis=1).take(tones, axis=1)
    inlier = transfer(gains, offsets, noises) @ law
    mass = outlier_masses(pairs, inlier, EM_STEPS)
    rate = mass.sum(axis=2)

    mixed = (1 - rate)[..., None, None] * inlier + mass[..., None]
    evidence = (np.log(mixed).reshape(count, len(tones), -1) @ pairs.reshape(count, -1, 1))[..., 0]
    seen = pairs.sum(axis=2)
    evidence -= seen.sum(axis=1, keepdims=True) * (
        TONE_COST * (tones > 0) + NOISE_COST * (noises > noises[0])
    )
    baseline = (seen * np.log(seen / seen.sum(axis=1, keepdims=True) + 1e-9)).sum(axis=1)

    best = np.arange(count), evidence.argmax(axis=1)
    rate = rate[best][:, None]
    found = gains[best], offsets[best], noises[best[1]], inlier[best], mass[best] / rate, rate
    return Channel(*found), evidence[best] - baseline


@compiled(fastmath=True)
def outlier_masses(pairs: Array, inlier: Array, steps: int) -> Array:
    """EM for u = π q under each candidate: u(y) ← Σₘ n(y, m) u(y) / P(y | m) / Σ n."""
    masses = np.empty(inlier.shape[:3], np.float32)
    for n in range(len(pairs)):
        seen = pairs[n].sum(axis=1)
        # Three pseudo-counts for inliers and a trace for each level keep π inside (0, 1).
        total = seen.sum() + np.float32(3)
        for candidate in range(inlier.shape[1]):
            mass = masses[n, candidate]
            mass[:] = 0.3 * (seen + 0.1) / total
            for _ in range(steps):
                kept = np.float32(1) - mass.sum()
                for y in range(LEVELS):
                    share, u = np.float32(0), mass[y]
                    for m in range(LEVELS):
                        share += pairs[n, y, m] / (kept * inlier[n, candidate, y, m] + u)
                    mass[y] = (share * u + 0.01) / total
    return masses
