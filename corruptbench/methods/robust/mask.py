"""A prior on which pixels are outliers, whose shape is inferred from each image.

    logit πᵢ = logit ō + θ₀ + Σₖ θₖ (the mean of o over neighbourhood k of i − ō),   θₖ ≥ 0

o is each pixel's posterior of being an outlier. Scattered damage leaves θ at zero, blocks raise
the weights of the squares, and lines those of the row or the column.
"""

from functools import cache

import numpy as np

from corruptbench.images import Array

NEIGHBOURHOODS = 4
RIDGE = np.array([1, 0.1, 0.1, 0.1, 0.1], np.float32)
LASSO = 0.5
MAX_WEIGHT = 12
RATE_LIMITS = 0.003, 0.9


def neighbour_means(outliers: Array) -> Array:
    """Means over the 3×3 square, the 5×5 square, the row and the column, without the pixel."""
    count, height, width = outliers.shape
    means = np.empty((count, NEIGHBOURHOODS, height, width), np.float32)
    for k, (down, across) in enumerate([(1, 1), (2, 2), (0, width), (height, 0)]):
        rows, columns, share = _box(height, width, down, across)
        means[:, k] = (rows @ outliers @ columns - outliers) * share
    return means.reshape(count, NEIGHBOURHOODS, -1)


def outlier_rates(outliers: Array, weights: Array) -> tuple[Array, Array]:
    """π for each pixel, and θ after one Newton step of penalised logistic regression."""
    flat = outliers.reshape(len(outliers), -1)
    mean = flat.mean(axis=1, keepdims=True)
    context = np.ones((len(flat), 1 + NEIGHBOURHOODS, flat.shape[1]), np.float32)
    context[:, 1:] = neighbour_means(outliers) - mean[:, None]
    mean = np.clip(mean, *RATE_LIMITS)
    base = np.log(mean / (1 - mean))

    def rates(weights: Array) -> Array:
        return 0.5 + 0.5 * np.tanh(0.5 * (base + (weights[:, None] @ context)[:, 0]))

    rate = rates(weights)
    curvature = (context * (rate * (1 - rate) + 0.02)[:, None]) @ context.mT + np.diag(RIDGE)
    slope = (context @ (flat - rate)[..., None])[..., 0] - RIDGE * weights
    slope[:, 1:] -= LASSO * np.linalg.norm(context[:, 1:], axis=2)
    weights = weights + np.linalg.solve(curvature, slope[..., None])[..., 0]
    weights[:, 1:] = np.clip(weights[:, 1:], 0, MAX_WEIGHT)
    return np.clip(rates(weights), *RATE_LIMITS), weights


@cache
def _box(height: int, width: int, down: int, across: int) -> tuple[Array, Array, Array]:
    rows, columns = (
        (np.abs(np.arange(size) - np.arange(size)[:, None]) <= reach).astype(np.float32)
        for size, reach in [(height, down), (width, across)]
    )
    return rows, columns, 1 / np.maximum(np.outer(rows.sum(1), columns.sum(1)) - 1, 1)
