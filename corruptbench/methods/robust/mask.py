"""A prior on which pixels are outliers, whose shape is inferred from each image.

    logit πᵢ = logit ō + θ₀ + Σₖ θₖ (the mean of o over neighbourhood k of i − ō),   θₖ ≥ 0

o is each pixel's posterior of being an outlier. Scattered damage leaves θ at zero, blocks raise
the weights of the squares, and lines those of the row or the column.
"""

from functools import cache

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled
from corruptbench.methods.robust.channel import Channel, law_of
from corruptbench.methods.robust.cholesky import solve_with_ridge, weighted_gram
from corruptbench.methods.robust.constants import Constants

LEAST_RATE = 0.003
_RIDGE, _LEAST_CURVATURE = np.array([0.1, 0.02], np.float32)  # which keep a Newton step short


def fit_mask(
    channel: Channel,
    levels: Array,
    inlier: Array,
    visible: Array,
    shape: tuple[int, ...],
    c: Constants,
) -> Channel:
    """The channel with a rate for each pixel, and q learned again under it."""
    boxes = neighbourhoods(shape, c.mask_reach)
    rate, outlier = channel.rate.copy(), channel.outlier.copy()
    _fit(rate, outlier, levels, inlier, visible, *boxes, c.mask_steps, c.mask_lasso)
    return channel._replace(rate=rate, outlier=outlier)


@cache
def neighbourhoods(shape: tuple[int, ...], reach: float) -> tuple[Array, Array, Array]:
    """A small and a large square, the row and the column; in colour, the pixel's channels too.

    Each is a band matrix for the rows, one for the columns, and 1 / the number of neighbours.
    """
    channels, height, width = (1, *shape)[-3:]
    large = max(2, round(reach * min(height, width)))
    reaches = [(1, 1), (large, large), (0, width), (height, 0)] + [(0, 0)] * (channels > 1)
    rows, columns = (
        np.abs(np.arange(size) - np.arange(size)[:, None]) <= spans[:, None, None]
        for size, spans in zip((height, width), np.transpose(reaches), strict=True)
    )
    counts = channels * rows.sum(axis=2)[:, :, None] * columns.sum(axis=2)[:, None] - 1
    shares = 1 / np.maximum(counts.reshape(len(reaches), -1), 1)
    return rows.astype(np.float32), columns.astype(np.float32), shares.astype(np.float32)


@compiled(fastmath=True)
def _fit(
    rates: Array,
    laws: Array,
    levels: Array,
    inliers: Array,
    visible: Array,
    rows: Array,
    columns: Array,
    shares: Array,
    steps: int,
    lasso: float,
) -> None:
    """Each step finds the posteriors, then takes a Newton step of penalised logistic regression."""
    size, one, least = rates.shape[1], np.float32(1), np.float32(LEAST_RATE)
    context = np.ones((1 + len(rows), size), np.float32)
    outliers, seen = np.empty(size, np.float32), np.empty(size, np.float32)
    for n in range(len(rates)):
        rate, theta = rates[n], np.zeros(len(context), np.float32)
        for _ in range(steps):
            for i in range(size):
                seen[i] = laws[n, levels[n, i]]
            for i in range(size):
                odds = rate[i] * seen[i]
                seen[i] = visible[n, i] * odds / (odds + (one - rate[i]) * inliers[n, i])
                outliers[i] = seen[i] + (one - visible[n, i]) * rate[i]
            laws[n] = law_of(levels[n], seen)
            mean = outliers.sum() / np.float32(size)
            neighbour_means(outliers, rows, columns, shares, mean, context[1:])
            mean = min(max(mean, least), one - least)
            base = np.log(mean / (one - mean))
            _logistic(base, theta, context, rate)
            _newton_step(theta, context, outliers, rate, lasso)
            _logistic(base, theta, context, rate)
            for i in range(size):
                rate[i] = min(max(rate[i], least), np.float32(0.9))


@compiled(fastmath=True)
def _newton_step(theta: Array, context: Array, outliers: Array, rate: Array, lasso: float) -> None:
    curvature = rate * (np.float32(1) - rate) + _LEAST_CURVATURE
    slope = context @ (outliers - rate) - _RIDGE * theta
    for k in range(1, len(context)):
        slope[k] -= lasso * np.sqrt(context[k] @ context[k])
    theta += solve_with_ridge(weighted_gram(context, curvature), slope, _RIDGE)
    for k in range(1, len(context)):
        theta[k] = max(theta[k], 0)


@compiled(fastmath=True)
def neighbour_means(
    values: Array, rows: Array, columns: Array, shares: Array, centre: float, means: Array
) -> None:
    """Fill `means` with each value's means over the others in its neighbourhoods, less `centre`."""
    area = rows.shape[1] * columns.shape[1]
    totals = np.zeros(area, np.float32)
    for plane in values.reshape(-1, area):
        totals += plane
    for k in range(len(rows)):
        sums = (rows[k] @ totals.reshape(rows.shape[1], -1) @ columns[k]).reshape(area)
        for start in range(0, len(values), area):
            own, found = values[start : start + area], means[k, start : start + area]
            for i in range(area):
                found[i] = (sums[i] - own[i]) * shares[k, i] - centre


@compiled(fastmath=True)
def _logistic(base: float, theta: Array, context: Array, out: Array) -> None:
    """1 / (1 + e⁻ᶻ), with e⁻ᶻ as (1 − z/1024)¹⁰²⁴, which vectorises."""
    logits, limit = theta @ context, np.float32(20)
    for i in range(len(out)):
        power = np.float32(1) - min(max(base + logits[i], -limit), limit) * np.float32(1 / 1024)
        for _ in range(10):
            power *= power
        out[i] = np.float32(1) / (np.float32(1) + power)
