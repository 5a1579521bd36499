"""Regression on N observations at N* unique places, in O(N*³), with unequal counts.

Scaling each place's mean by √n_i gives all places the same noise σ². The scaled means are then
one replicate of a process with kernel √n_i K_ij √n_j, to which `posterior` applies as it is.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from corruptbench.images import Array
from corruptbench.methods.gp import posterior
from corruptbench.methods.gp.covariance import Precision, diagonal
from corruptbench.methods.gp.kernels import Kernel, correlation, eigenbasis


class Replicates(NamedTuple):
    places: Array  # (N*, dimensions)
    counts: Array  # (N*,)
    means: Array  # (N*,)
    scatter: float  # the sum of squares about each place's mean


class Regression(NamedTuple):
    kernel: Kernel
    length_scale: float
    amplitude: float
    noise: float
    log_evidence: float
    places: Array
    basis: Array  # (N*, N*): takes values at the places to scaled eigen-coordinates
    means: Array  # in those coordinates
    precision: Precision


def summarise(points: Array, values: Array) -> Replicates:
    """The one pass over all N observations."""
    places, place_of, counts = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    place_of = place_of.ravel()
    means = np.bincount(place_of, values) / counts
    return Replicates(places, counts, means, float(((values - means[place_of]) ** 2).sum()))


def fit(
    data: Replicates,
    kernel: Kernel,
    length_scale: float | None,
    amplitude: float | None,
    noise: float | None,
) -> Regression:
    """Condition on the data. Each hyper-parameter that is None maximises the evidence."""
    power = (data.counts @ data.means**2 + data.scatter) / data.counts.sum() or 1.0
    amplitudes = posterior.Range(1e-8 * power, power, 1e4 * power)
    noises = posterior.Range(1e-10 * power, power / 10, 10 * power)
    ranges = [
        searched if given is None else posterior.Range(given, given, given)
        for given, searched in ((amplitude, amplitudes), (noise, noises))
    ]
    if length_scale is None:
        length_scale = posterior.best_length(
            lambda length: _fit_at(data, kernel, length, ranges).log_evidence,
            *_length_range(data.places),
        )
    return _fit_at(data, kernel, length_scale, ranges)


def predict_mean(model: Regression, points: Array) -> Array:
    """K* (K + σ²/n)⁻¹ ȳ."""
    return _towards_places(model, points) @ (model.basis @ model.precision.times(model.means))


def predict_variance(model: Regression, points: Array) -> Array:
    """The diagonal of `predict_covariance`, without the rest of it."""
    cross = _towards_places(model, points) @ model.basis
    return np.maximum(model.amplitude - (model.precision.times(cross) * cross).sum(axis=1), 0)


def predict_covariance(model: Regression, points: Array) -> Array:
    """K** − K* (K + σ²/n)⁻¹ K*ᵀ: the covariance of f, without the noise."""
    prior = model.amplitude * correlation(model.kernel, points, points, model.length_scale)
    return prior - model.precision.between(_towards_places(model, points) @ model.basis)


def _towards_places(model: Regression, points: Array) -> Array:
    return model.amplitude * correlation(model.kernel, points, model.places, model.length_scale)


def _fit_at(
    data: Replicates, kernel: Kernel, length: float, ranges: list[posterior.Range]
) -> Regression:
    """One eigendecomposition; after it, each amplitude and noise costs O(N*)."""
    roots = np.sqrt(data.counts)[:, None]
    weighted = roots * correlation(kernel, data.places, data.places, length) * roots.T
    eigenvalues, vectors = eigenbasis(weighted)
    basis = roots * vectors
    means = data.means @ basis
    ones = np.ones(len(means))
    # With one noise for all places, only the totals of scatter and of counts matter.
    scatter, replicates = data.scatter / len(means) * ones, data.counts.mean()

    def evidence(amplitude: float, noise: float) -> float:
        of_means = posterior.mean_evidence(
            amplitude * eigenvalues, diagonal(noise * ones), means, 1
        )
        return of_means + posterior.scatter_evidence(noise * ones, scatter, replicates)

    height, found = posterior.maximise(evidence, *ranges)
    amplitude, noise = map(float, found)
    precision = diagonal(amplitude * eigenvalues + noise).inverse()  # (K + σ²)⁻¹
    return Regression(
        kernel, length, amplitude, noise, height, data.places, basis, means, precision
    )


def _length_range(places: Array) -> tuple[float, float]:
    """From a quarter of the usual gap between neighbours to ten times the places' extent."""
    if len(places) == 1:
        return 1.0, 1.0
    gaps = KDTree(places).query(places, k=2)[0][:, 1]
    longest = 10 * float(np.ptp(places, axis=0).sum())
    return max(float(np.median(gaps)) / 4, longest * 1e-9), longest
