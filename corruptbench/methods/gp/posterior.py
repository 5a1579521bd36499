"""A Gaussian process observed many times at the same places (Islam, 2019).

n replicates y_j = f + e_j, with f ~ N(0, K) and e_j ~ N(0, V), say no more than their mean ȳ and
their scatter Z. Everything here is in the eigenbasis of K, where K is diagonal.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from corruptbench.images import Array
from corruptbench.methods.gp.covariance import LOG_2PI, Covariance

_LENGTH_GRID_RATIO = 3.0
_LOG_TOLERANCE = 0.01


class Posterior(NamedTuple):
    mean: Array
    covariance: Covariance


def posterior(prior: Array, noise: Covariance, mean: Array, count: int) -> Posterior:
    """f given the replicates: mean K (K + V/n)⁻¹ ȳ, covariance K − K (K + V/n)⁻¹ K."""
    precision = _of_mean(prior, noise, count).inverse()
    # k − k²/(k + v/n), in the form that cannot cancel.
    remaining = prior * noise.diagonal / count * precision.diagonal
    covariance = Covariance(remaining, prior * precision.factor)
    return Posterior(prior * precision.times(mean), covariance)


def mean_evidence(prior: Array, noise: Covariance, mean: Array, count: int) -> float:
    """log N(ȳ | 0, K + V/n) − (d/2) log n: all of the log evidence that depends on K."""
    density = _of_mean(prior, noise, count).log_density(mean)
    return float(density - len(mean) / 2 * np.log(count))


def scatter_evidence(noise: Array, scatter: Array, replicates: float) -> float:
    """−(n − 1)/2 · log|2πV| − ½ tr(V⁻¹Z), the rest of it, from the diagonals of V and Z."""
    return float(-0.5 * ((replicates - 1) * (LOG_2PI + np.log(noise)) + scatter / noise).sum())


def _of_mean(prior: Array, noise: Covariance, count: int) -> Covariance:
    return Covariance(prior + noise.diagonal / count, noise.factor / np.sqrt(count))


class Range(NamedTuple):
    """Where a positive hyper-parameter is looked for. Equal ends fix it."""

    low: float
    start: float
    high: float


def maximise(evidence: Callable[..., float], *ranges: Range) -> tuple[float, Array]:
    """The highest evidence, and the arguments that give it. The search is in logarithms."""
    low, start, high = np.array(ranges, dtype=float).T
    free = low < high
    values = np.clip(start, low, high)

    def loss(logs: Array) -> float:
        values[free] = np.exp(logs)
        return -evidence(*values)

    if not free.any():
        return evidence(*values), values
    bounds = np.log([low[free], high[free]]).T
    if len(bounds) == 1:
        found = minimize_scalar(loss, bounds=bounds[0], options={"xatol": _LOG_TOLERANCE})
    else:
        first = np.log(values[free])
        simplex = np.vstack([first, first + np.eye(len(first))])
        options = {"initial_simplex": simplex, "xatol": _LOG_TOLERANCE, "fatol": 1e-3}
        found = minimize(loss, first, method="Nelder-Mead", bounds=bounds, options=options)
    return -loss(found.x), values


def best_length(evidence: Callable[[float], float], shortest: float, longest: float) -> float:
    """The evidence can peak at several length scales: scan a grid, then refine its best point."""
    steps = int(np.ceil(np.log(longest / shortest) / np.log(_LENGTH_GRID_RATIO)))
    grid = np.geomspace(shortest, longest, steps + 1)
    heights = [evidence(length) for length in grid]
    best = int(np.argmax(heights))
    around = Range(grid[max(best - 1, 0)], grid[best], grid[min(best + 1, steps)])
    height, (length,) = maximise(evidence, around)
    return float(length if height > heights[best] else grid[best])
