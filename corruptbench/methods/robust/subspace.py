"""Repair an image in the Gaussian subspace that some exemplars span.

    x = μ + Bᵀz,   z ~ N(0, I),   z ← (I + B W Bᵀ)⁻¹ B W (y − μ)

B holds the exemplars about their mean μ, and small changes of μ's place, lighting and focus.
W is diagonal: a pixel's probability of being an inlier, times its Student-t precision.
"""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.robust.channel import Channel, to_levels
from corruptbench.methods.robust.diagnosis import outlier_posterior
from corruptbench.methods.robust.plane import blur, from_bytes, is_picture
from corruptbench.methods.robust.search import ExemplarIndex

FIT_STEPS = 2
FREEDOM = 4.0  # of the residuals' Student-t law
LEAST_VARIANCE = 0.02**2
RESIDUAL_REACH = 0.8  # in pixels: how far an inlier's residual spreads into the gaps


class Fit(NamedTuple):
    repaired: Array  # (n, pixels)
    outliers: Array  # (n, pixels)
    log_likelihood: Array  # (n,) of the pixels trusted at the start, so that fits compare


def fit_subspace(
    index: ExemplarIndex,
    rows: Array,
    pixels: Array,
    visible: Array,
    channel: Channel,
    outliers: Array,
    steps: int,
) -> Fit:
    """Fit each image (n, pixels) with its own `rows` (n, k) of the index."""
    exemplars = from_bytes(index.pixels[rows])
    mean = exemplars.mean(axis=1)
    exemplars -= mean[:, None]
    exemplars *= rows.shape[1] ** -0.5
    spread = np.einsum("nki,nki->ni", exemplars, exemplars).mean(axis=1, keepdims=True)
    tangents = _tangents(mean.reshape(-1, *index.shape))
    basis = np.concatenate([exemplars, tangents], axis=1)

    levels, images = to_levels(pixels), np.arange(len(pixels))[:, None]
    target = (pixels - channel.offset[:, None]) / channel.gain[:, None]
    noise = (channel.noise / channel.gain)[:, None] ** 2
    variance = LEAST_VARIANCE + noise + 0.3 * spread
    weights = first_trust = trust = visible * (1 - outliers)
    for _ in range(steps):
        latent = posterior_mean(basis, weights / variance, target - mean)
        fitted = np.clip(mean + (latent @ basis)[:, 0], -1, 1)
        residual = target - fitted
        inlier = channel.inlier[images, levels, to_levels(fitted)]
        outliers = outlier_posterior(channel, levels, inlier)
        trust = visible * (1 - outliers)
        # The fit has seen these pixels, so its residuals understate the error.
        error = 1.3 * (weights * residual**2).sum(axis=1) / (weights.sum(axis=1) + 1e-3)
        variance = LEAST_VARIANCE + np.maximum(error[:, None], noise + 0.02 * spread)
        surprise = residual**2 / (FREEDOM * variance)
        weights = trust * (1 + 1 / FREEDOM) / (1 + surprise)
    cost = (FREEDOM + 1) * np.log1p(surprise) + np.log(variance)

    if is_picture(index.shape):  # undo a loss of focus, but keep a gain
        blurring = (latent[..., -2:] @ basis[:, -2:])[:, 0]
        softer = (blurring * basis[:, -2]).sum(axis=1, keepdims=True) > 0
        fitted = np.clip(mean + (latent @ basis)[:, 0] - softer * blurring, -1, 1)
    detail = _spread(residual, trust * (1 - noise / variance), index.shape)
    return Fit(np.clip(fitted + detail, -1, 1), outliers, -(first_trust * cost).sum(axis=1) / 2)


def posterior_mean(basis: Array, precision: Array, centred: Array) -> Array:
    """z, as (n, 1, k)."""
    weighted = basis * precision[:, None]
    # Double precision keeps the identity from being rounded away when exemplars repeat.
    system = weighted @ basis.mT + np.eye(basis.shape[1])
    return np.linalg.solve(system, weighted @ centred[..., None]).mT.astype(np.float32)


def _tangents(mean: Array) -> Array:
    """Changes of tone, place, side light and, last, two of focus: each one deviation in size."""
    count, height, width = mean.shape
    if not is_picture(mean.shape):
        return np.empty((count, 0, height * width), np.float32)
    down, across = np.gradient(mean, axis=(1, 2))
    side = min(height, width)
    changes = [
        0.15 * (mean - mean.mean(axis=(1, 2), keepdims=True)),
        np.full_like(mean, 0.1),
        down * (height / 40),
        across * (width / 40),
        (mean + 1) * np.linspace(-0.2, 0.2, height, dtype=np.float32)[:, None],
        (mean + 1) * np.linspace(-0.2, 0.2, width, dtype=np.float32),
        0.5 * (blur(mean, side / 20) - mean),
        0.3 * (blur(mean, side / 10) - mean),
    ]
    return np.stack(changes, axis=1).reshape(count, len(changes), -1)


def _spread(residual: Array, trust: Array, shape: tuple[int, int]) -> Array:
    """Trusted residuals as they are, and their local average in place of the others."""
    own = trust * residual
    if not is_picture(shape):
        return own
    near, mass = (flatten(blur(a.reshape(-1, *shape), RESIDUAL_REACH)) for a in (own, trust))
    return own + (1 - trust) * near / (mass + 0.2)
