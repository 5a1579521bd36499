"""Mixtures of isotropic Gaussians: EM, and the number of components by cross-validation."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.maths.folds import numbered
from corruptbench.methods.maths.ppca import SMALLEST_VARIANCE

FOLDS = 10
_MOST_EM_STEPS = 100
_EM_TOLERANCE = 1e-3  # nats a point
# EM collapses a component onto one image, or onto duplicates, unless its variance has a floor.
_FLOOR_AS_SHARE_OF_VARIANCE = 0.01
_GROWTH = 1.25  # between the sizes that cross-validation tries
_PATIENCE = 3  # sizes tried after the best one


class Mixture(NamedTuple):
    log_weights: Array  # log q, (K,)
    means: Array  # μ, (K, M)
    variances: Array  # σ², (K,)

    def natural_parameters(self) -> Array:
        """(K, M + 2): log q + log N(x | μ, σ² I) is linear in the statistics (x, ‖x‖², 1)."""
        precisions, size = 1 / self.variances, self.means.shape[1]
        distance = np.einsum("ij,ij->i", self.means, self.means) * precisions
        constant = self.log_weights - (distance + size * np.log(2 * np.pi * self.variances)) / 2
        return np.column_stack([self.means * precisions[:, None], -precisions / 2, constant])

    def log_joint(self, points: Array) -> Array:
        """log q_k + log N(x | μ_k, σ_k² I), (n, K)."""
        return statistics_of(points) @ self.natural_parameters().T

    def log_density(self, points: Array) -> Array:
        return normalise_rows(self.log_joint(points))[1]


class EMResult(NamedTuple):
    mixture: Mixture
    steps: int
    converged: bool  # the last step raised the likelihood by less than the tolerance


def statistics_of(points: Array) -> Array:
    squares = np.einsum("ij,ij->i", points, points)
    return np.column_stack([points, squares, np.ones_like(squares)])


def fit_mixture(points: Array, components: int, rng: np.random.Generator) -> EMResult:
    """EM from k-means++ seeds. Each step is one matrix product with the points' statistics."""
    floor = max(_FLOOR_AS_SHARE_OF_VARIANCE * float(points.var(axis=0).mean()), SMALLEST_VARIANCE)
    statistics = statistics_of(points)
    nearest = _nearest_seeds(points, components, rng)
    responsibilities = (nearest[:, None] == np.unique(nearest)).astype(points.dtype)
    previous = -np.inf
    for step in range(1, _MOST_EM_STEPS + 1):
        mixture = _maximise(responsibilities.T @ statistics, floor)
        # Transposed in memory, so that the sums over components run along whole rows of points.
        responsibilities, log_density = normalise_rows(
            (mixture.natural_parameters() @ statistics.T).T
        )
        if log_density.mean() - previous < _EM_TOLERANCE:
            return EMResult(mixture, step, True)
        previous = log_density.mean()
    return EMResult(mixture, _MOST_EM_STEPS, False)


def _maximise(sums: Array, floor: float) -> Mixture:
    """The M step, from Σ_n r_nk (x, ‖x‖², 1). A component with no point left is dropped."""
    sums = sums[sums[:, -1] > 1e-6]
    counts = sums[:, -1]
    means = sums[:, :-2] / counts[:, None]
    variances = (sums[:, -2] / counts - np.einsum("ij,ij->i", means, means)) / means.shape[1]
    return Mixture(np.log(counts / counts.sum()), means, np.maximum(variances, floor))


def choose_components(points: Array, rng: np.random.Generator, origins: Array | None = None) -> int:
    """The K with the best held-out log likelihood over ten folds."""
    points = (points - points.mean(axis=0)).astype(np.float32)
    origins = numbered(origins, len(points))
    originals = origins.max() + 1
    folds = rng.permutation(originals)[origins] % FOLDS
    best, best_score, misses, size = 1, -np.inf, 0, 1
    while size <= originals // 2 and misses < _PATIENCE:
        score = sum(
            fit_mixture(points[~out], size, rng).mixture.log_density(points[out]).sum()
            for out in folds == np.unique(folds)[:, None]
        )
        if score > best_score:
            best, best_score, misses = size, score, 0
        else:
            misses += 1
        size = int(np.ceil(size * _GROWTH))
    return best


def _nearest_seeds(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Draw k-means++ seeds, and give each point the number of its nearest."""
    squares = np.einsum("ij,ij->i", points, points)
    table = np.empty((count, len(points)), points.dtype)
    odds = np.ones(len(points), points.dtype)
    for index, draw in enumerate(rng.random(count)):
        cumulative = odds.cumsum()
        seed = cumulative.searchsorted(draw * cumulative[-1])
        table[index] = np.abs(squares + squares[seed] - 2 * (points @ points[seed]))
        odds = np.minimum(odds, table[index]) if index else table[0]
    return table.argmin(axis=0)
