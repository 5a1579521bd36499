"""Fit an image in the Gaussian subspace that some exemplars span.

    x = μ + Bᵀz,   z ~ N(0, I),   z ← (I + B W Bᵀ)⁻¹ B W (y − μ)

B holds the exemplars about their mean μ, and small changes of place, lighting and focus.
W is diagonal: a pixel's probability of being an inlier, times its Student-t precision.
"""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.keys.compiled import compiled
from corruptbench.methods.robust.channel import LEVELS, NOISES, outlier_likelihood, to_levels
from corruptbench.methods.robust.cholesky import solve_with_ridge, weighted_gram
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.diagnosis import Diagnosis
from corruptbench.methods.robust.plane import blur, from_bytes, is_picture, unit
from corruptbench.methods.robust.search import ExemplarIndex
from corruptbench.methods.robust.tone import cosines

_LIGHT_ORDER = 3
# A fit has seen its pixels, so its residuals understate the error, and never explain all variance.
_OPTIMISM, _UNEXPLAINED = np.array([1.3, 0.02], np.float32)


class Observation(NamedTuple):
    """Images as a fit needs them. All but `laws`, `noise` and `tangents` are (n, pixels)."""

    pixels: Array
    levels: Array
    laws: Array  # (n, y, m) of inliers
    noise: Array  # (n,) a variance
    kept: Array  # 1 − π, and 0 where nothing is visible
    outlier: Array  # π q(y)
    trust: Array  # the posterior of being an inlier, so far
    tangents: Array  # (n, tangents, pixels)


class Fit(NamedTuple):
    fitted: Array  # (fits, pixels)
    inlier: Array  # (fits, pixels): (1 − π) P(y | the fit)
    variance: Array  # (fits,) of the residuals
    changes: Array  # (fits, tangents)


def observe(index: ExemplarIndex, found: Diagnosis, outliers: Array, c: Constants) -> Observation:
    pixels, visible, channel = found.view.pixels, found.view.visible, found.channel
    mean = from_bytes(index.pixels[found.shortlist].mean(axis=1, dtype=np.float32))
    levels = to_levels(pixels)
    return Observation(
        pixels,
        levels,
        index.inlier_laws[channel.noise],
        NOISES[channel.noise] ** 2,
        visible * (1 - channel.rate),
        outlier_likelihood(channel, levels),
        visible * (1 - outliers),
        c.tangent_size * _tangents(mean.reshape(-1, *index.shape)),
    )


def fit_subspaces(
    index: ExemplarIndex, seen: Observation, images: Array, rows: Array, c: Constants
) -> Fit:
    """Fit each of `images` with its own `rows` of the index."""
    maps = np.empty((2, len(rows), seen.pixels.shape[1]), np.float32)
    changes = np.empty((len(rows), seen.tangents.shape[1]), np.float32)
    fit = Fit(maps[0], maps[1], np.empty(len(rows), np.float32), changes)
    _fit(index.pixels, images, rows, *seen, c.freedom, c.settled, c.most_steps, *fit)
    return fit


@compiled(fastmath=True)
def _fit(
    exemplars: Array,
    images: Array,
    rows: Array,
    pixels: Array,
    levels: Array,
    laws: Array,
    noise: Array,
    kept: Array,
    outlier: Array,
    trust: Array,
    tangents: Array,
    freedom: float,
    settled: float,
    steps: int,
    fitted: Array,
    inlier: Array,
    variances: Array,
    changes: Array,
) -> None:
    size, one = pixels.shape[1], np.float32(1)
    degrees = np.float32(freedom)
    for n, image in enumerate(images):
        mean, basis, spread = _span(exemplars, rows[n], tangents[image])
        y, law, x = pixels[image], laws[image], fitted[n]
        x[:] = mean
        variance = noise[image] + spread
        weights, centred = trust[image].copy(), y - mean
        for step in range(steps):
            latent = posterior_mean(basis, weights / variance, centred)
            offset = latent @ basis
            moved = error = mass = np.float32(0)
            for i in range(size):
                value = min(max(mean[i] + offset[i], -one), one)
                moved += (value - x[i]) ** 2
                error += weights[i] * (y[i] - value) ** 2
                mass += weights[i]
                x[i] = value
            error *= _OPTIMISM / (mass + np.float32(1e-3))
            variance = max(error, noise[image] + _UNEXPLAINED * spread)
            for i in range(size):
                place = (x[i] + one) * np.float32((LEVELS - 1) / 2)
                below = np.uint8(min(place, LEVELS - 2))
                low, high = law[levels[image, i], below], law[levels[image, i], below + 1]
                inlier[n, i] = kept[image, i] * (low + (place - np.float32(below)) * (high - low))
            for i in range(size):
                surprise = (y[i] - x[i]) ** 2 / variance
                trusted = inlier[n, i] / (inlier[n, i] + outlier[image, i])
                weights[i] = trusted * (degrees + one) / (degrees + surprise)
            if step and moved < settled * variance:
                break
        variances[n], changes[n] = variance, latent[len(latent) - tangents.shape[1] :]


@compiled(fastmath=True)
def _span(exemplars: Array, rows: Array, tangents: Array) -> tuple[Array, Array, np.float32]:
    """μ, B, and the exemplars' variance about μ."""
    count, size = (rows >= 0).sum(), exemplars.shape[1]
    mean, basis = np.zeros(size, np.float32), np.empty((count + len(tangents), size), np.float32)
    for j in range(count):
        exemplar = exemplars[rows[j]]
        for i in range(size):
            basis[j, i] = np.float32(exemplar[i]) * np.float32(1 / 127.5) - np.float32(1)
            mean[i] += basis[j, i]
    mean /= np.float32(count)
    scale, spread = np.float32(count**-0.5), np.float32(0)
    for j in range(count):
        for i in range(size):
            basis[j, i] = (basis[j, i] - mean[i]) * scale
            spread += basis[j, i] ** 2
    for j in range(len(tangents)):
        for i in range(size):
            basis[count + j, i] = tangents[j, i]
    return mean, basis, spread / np.float32(size)


@compiled(fastmath=True)
def posterior_mean(basis: Array, precision: Array, centred: Array) -> Array:
    """z."""
    gram = weighted_gram(basis, precision)
    return solve_with_ridge(gram, basis @ (precision * centred), np.float32(1))


def repair(
    seen: Observation, fit: Fit, shape: tuple[int, ...], reach: float
) -> tuple[Array, Array]:
    """The fit, plus the trusted residuals and their local average in the gaps; and the trust."""
    trust = fit.inlier / (fit.inlier + seen.outlier)
    signal = trust * np.maximum(1 - seen.noise / fit.variance, 0)[:, None]
    detail, fitted = signal * (seen.pixels - fit.fitted), fit.fitted
    if is_picture(shape):
        near, mass = (flatten(blur(a.reshape(-1, *shape), reach)) for a in (detail, signal))
        detail += (1 - signal) * near / (mass + 0.2)
        # Undo a loss of focus, but keep a gain.
        blurring = (fit.changes[:, None, -2:] @ seen.tangents[:, -2:])[:, 0]
        detail -= blurring * (np.vecdot(blurring, seen.tangents[:, -2]) > 0)[:, None]
    return np.clip(fitted + detail, -1, 1), trust


def _tangents(mean: Array) -> Array:
    """Changes of tone, place, side light and, last, two of focus, each of unit mean square."""
    count, shape = len(mean), mean.shape[1:]
    if not is_picture(shape):
        return np.empty((count, 0, mean[0].size), np.float32)
    side = min(shape[-2:])
    changes = [
        np.ones_like(mean),
        *np.gradient(mean, axis=(-2, -1)),
        *((mean + 1) * wave.reshape(shape) for wave in cosines(shape, _LIGHT_ORDER)[0]),
        blur(mean, side / 20) - mean,
        blur(mean, side / 10) - mean,
    ]
    return unit(np.stack(changes, axis=1).reshape(count, len(changes), -1)) * mean[0].size ** 0.5
