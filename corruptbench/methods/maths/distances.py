"""Pairwise distances, and normalising in the log domain."""

import numpy as np

from corruptbench.images import Array


def squared_distances(points: Array, others: Array) -> Array:
    """‖a − b‖² for every pair, as one matrix product."""
    squares = points @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.maximum(squares, 0, out=squares)


def gaussian_kernel(points: Array, others: Array, gamma: float) -> Array:
    """exp(−γ‖a − b‖²) for every pair."""
    kernel = squared_distances(points, others)
    kernel *= -gamma
    return np.exp(kernel, out=kernel)


def normalise_rows(log_values: Array) -> tuple[Array, Array]:
    """Each row's exp(value) as shares of one, and the log of the row's total."""
    peak = log_values.max(axis=1, keepdims=True)
    shares = log_values - peak
    # The floor keeps subnormal numbers, which are many times slower, out of later products.
    np.maximum(shares, np.log(np.finfo(shares.dtype).tiny) / 2, out=shares)
    np.exp(shares, out=shares)
    total = shares.sum(axis=1, keepdims=True)
    shares *= 1 / total
    return shares, (peak + np.log(total))[:, 0]
