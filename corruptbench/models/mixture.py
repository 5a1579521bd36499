"""Mixtures of isotropic Gaussians: EM, and the number of components by cross-validation."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.models.distances import normalise_rows, squared_distances
from corruptbench.models.ppca import SMALLEST_VARIANCE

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

    def log_joint(self, points: Array) -> Array:
        """log q_k + log N(x | μ_k, σ_k² I), (n, K)."""
        log_joint = squared_distances(points, self.means)
        log_joint *= -0.5 / self.variances
        log_joint += self.log_weights - points.shape[1] / 2 * np.log(2 * np.pi * self.variances)
        return log_joint

    def log_density(self, points: Array) -> Array:
        return normalise_rows(self.log_joint(points))[1]


def fit_mixture(points: Array, components: int, rng: np.random.Generator) -> Mixture:
    """EM from k-means++ seeds. Components that end up with no point are dropped."""
    floor = max(_FLOOR_AS_SHARE_OF_VARIANCE * float(points.var(axis=0).mean()), SMALLEST_VARIANCE)
    nearest = squared_distances(points, _seeds(points, components, rng)).argmin(axis=1)
    shares = (nearest[:, None] == np.unique(nearest)).astype(points.dtype)
    previous = -np.inf
    for _ in range(_MOST_EM_STEPS):
        mixture = maximise(points, shares, floor)
        shares, log_density = normalise_rows(mixture.log_joint(points))
        if log_density.mean() - previous < _EM_TOLERANCE:
            break
        previous = log_density.mean()
    return mixture


def maximise(points: Array, shares: Array, floor: float) -> Mixture:
    """EM's M step: σ_k² = (Σ_n r_nk ‖x_n‖² / N_k − ‖μ_k‖²) / M."""
    counts = shares.sum(axis=0)
    if counts.min() < 1e-6:
        return maximise(points, shares[:, counts >= 1e-6], floor)
    means = shares.T @ points / counts[:, None]
    spread = np.einsum("ij,ij->i", points, points) @ shares / counts - (means**2).sum(axis=1)
    return Mixture(np.log(counts / len(points)), means, np.maximum(spread / points.shape[1], floor))


def choose_components(points: Array, rng: np.random.Generator) -> int:
    """The K with the best held-out log likelihood over ten folds."""
    points = (points - points.mean(axis=0)).astype(np.float32)
    folds = rng.permutation(len(points)) % FOLDS
    best, best_score, misses, size = 1, -np.inf, 0, 1
    while size <= len(points) // 2 and misses < _PATIENCE:
        score = sum(
            fit_mixture(points[folds != fold], size, rng).log_density(points[folds == fold]).sum()
            for fold in np.unique(folds)
        )
        if score > best_score:
            best, best_score, misses = size, score, 0
        else:
            misses += 1
        size = int(np.ceil(size * _GROWTH))
    return best


def _seeds(points: Array, count: int, rng: np.random.Generator) -> Array:
    chosen = [int(rng.integers(len(points)))]
    distances = np.full(len(points), np.inf)
    for draw in rng.random(count - 1):
        offsets = points - points[chosen[-1]]
        np.minimum(distances, np.einsum("ij,ij->i", offsets, offsets), out=distances)
        cumulative = distances.cumsum()
        chosen.append(int(cumulative.searchsorted(draw * cumulative[-1])))
    return points[chosen]
