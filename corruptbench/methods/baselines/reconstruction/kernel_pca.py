"""Kernel PCA, and reconstruction by Mika et al.'s (1999) fixed-point pre-image."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import eigsh

from corruptbench.images import Array
from corruptbench.methods.maths.distances import gaussian_kernel, squared_distances

_MOST_STEPS = 30
_TOLERANCE = 2e-3  # root mean square movement of a pixel in [-1, 1]: a quarter of a grey level
_MAD_TO_SIGMA = 1.4826


class KernelEigenspace(NamedTuple):
    points: Array  # (n, pixels)
    axes: Array  # α, (n, M): unit axes in feature space, as combinations of the centred points
    mean_kernel: Array  # (n,)
    gamma: float

    def expansion(self, kernel: Array) -> Array:
        """The weights g for which Σ g_i φ(x_i) is the projection of φ(y), given k(y, x_i)."""
        return (kernel - self.mean_kernel) @ self.axes @ self.axes.T + 1 / len(self.points)


def fit_kernel_pca(points: Array, dimensions: int, gamma: float) -> KernelEigenspace:
    kernel = gaussian_kernel(points, points, gamma)
    mean_kernel = kernel.mean(axis=0)
    kernel -= mean_kernel
    kernel -= (mean_kernel - mean_kernel.mean())[:, None]
    if dimensions * 10 < len(points):
        start = np.cos(np.arange(len(points)), dtype=points.dtype)  # ARPACK's own start is random
        values, vectors = eigsh(kernel, dimensions, v0=start)
    else:
        values, vectors = np.linalg.eigh(kernel)
    kept = np.flatnonzero(values > 1e-5 * max(values.max(), 1.0))[-dimensions:]
    return KernelEigenspace(points, vectors[:, kept] / np.sqrt(values[kept]), mean_kernel, gamma)


def pre_images(space: KernelEigenspace, images: Array) -> Array:
    """Iterate z ← Σ g_i k(z, x_i) x_i / Σ g_i k(z, x_i) from z = y, with g fixed by y."""
    current = images.astype(space.points.dtype)
    kernel = _kernel(space, current)
    weights = space.expansion(kernel)
    active = np.arange(len(images))
    for _ in range(_MOST_STEPS):
        moved = _weighted_mean(space, weights * kernel, current[active])
        moving = _is_moving(moved, current[active])
        current[active] = moved
        active, weights = active[moving], weights[moving]
        if not len(active):
            break
        kernel = _kernel(space, current[active])
    return current


def robust_pre_images(space: KernelEigenspace, images: Array) -> Array:
    """Takahashi & Kurita (2002): project again at each step, from y mended where it disagrees.

    A pixel's certainty is b = exp(−(y − z)² / 2s²), with s from the median of |y − z|, and the
    image projected is b y + (1 − b) z.
    """
    images = images.astype(space.points.dtype)
    current, mended = images.copy(), images
    active = np.arange(len(images))
    for _ in range(_MOST_STEPS):
        weights = space.expansion(_kernel(space, mended)) * _kernel(space, current[active])
        moved = _weighted_mean(space, weights, current[active])
        moving = _is_moving(moved, current[active])
        current[active] = moved
        active = active[moving]
        if not len(active):
            break
        residual = images[active] - current[active]
        middle = residual.shape[1] // 2
        median = np.partition(np.abs(residual), middle, axis=1)[:, middle, None]
        scale = np.maximum(_MAD_TO_SIGMA * median, _TOLERANCE)
        certainty = np.exp(-np.minimum((residual / scale) ** 2 / 2, 30))
        mended = current[active] + certainty * residual
    return current


def _kernel(space: KernelEigenspace, images: Array) -> Array:
    exponent = squared_distances(images, space.points)
    exponent *= -space.gamma
    # The floor keeps subnormal numbers, which are many times slower, out of the products.
    return np.exp(np.maximum(exponent, -50, out=exponent), out=exponent)


def _weighted_mean(space: KernelEigenspace, weights: Array, fallback: Array) -> Array:
    """The weights have both signs. Where they cancel there is no step, and the image stays."""
    total = weights.sum(axis=1, keepdims=True)
    return np.divide(weights @ space.points, total, out=fallback.copy(), where=total > 0)


def _is_moving(new: Array, old: Array) -> Array:
    return ((new - old) ** 2).mean(axis=1) > _TOLERANCE**2
