"""One Gaussian process a class: an image is Y = f + g + ε (Islam, 2019).

f ~ GP(black, K) is the class's own picture, g ~ GP(0, W) is how one image departs from it, and ε
is white noise. V = W + σ²I. The classes share the kernel's length scale, and so its eigenbasis.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from corruptbench.images import BLACK, Array
from corruptbench.methods.gp import posterior
from corruptbench.methods.gp.covariance import Covariance, diagonal
from corruptbench.methods.gp.empirical import VARIANCE_FLOOR, ClassStatistics
from corruptbench.methods.gp.kernels import GridBasis, Kernel, eigenbasis, grid_basis

_AMPLITUDES = posterior.Range(1e-6, 1.0, 1e3)
_LARGEST_VARIANCE = 1e3
_SHORTEST_LENGTH = 0.2  # pixels; neighbours are then all but independent


class ClassPosterior(NamedTuple):
    images: int
    amplitude: float  # K's diagonal
    mean: Array  # (height, width), of f
    covariance: Covariance  # of f, in the coordinates of the basis
    variation: Covariance  # V, likewise


class Posteriors(NamedTuple):
    length_scale: float  # in pixels
    basis: GridBasis
    classes: list[ClassPosterior]


class _Optimum(NamedTuple):
    evidence: float  # without the terms that no hyper-parameter moves
    amplitude: float
    variation: Covariance


EvidenceSearch: TypeAlias = Callable[[GridBasis], list[_Optimum]]


def fit(
    sample: ClassStatistics, shape: tuple[int, int], kernel: Kernel, search: EvidenceSearch
) -> Posteriors:
    """Maximise the evidence, summed over the classes, and condition each class on its images."""

    def evidence(length: float) -> float:
        return sum(optimum.evidence for optimum in search(grid_basis(kernel, shape, length)))

    length = posterior.best_length(evidence, _SHORTEST_LENGTH, max(shape))
    basis = grid_basis(kernel, shape, length)
    classes = []
    for (count, mean), (_, amplitude, noise) in zip(
        _counts_and_means(sample, basis), search(basis), strict=True
    ):
        found = posterior.posterior(amplitude * basis.eigenvalues, noise, mean, count)
        picture = BLACK + basis.pixels(found.mean).reshape(shape)
        classes.append(ClassPosterior(count, amplitude, picture, found.covariance, noise))
    return Posteriors(length, basis, classes)


def white(sample: ClassStatistics, basis: GridBasis) -> list[_Optimum]:
    """W = w·I, the simplest diagonal. Only the sum w + σ² can be told from data."""
    size = len(basis.eigenvalues)
    scatters = [np.full(size, total / size) for total in sample.scatters]
    return _stationary_optima(sample, basis, scatters, posterior.Range(0, 0, 0))


def stationary(sample: ClassStatistics, roots: list[Array], basis: GridBasis) -> list[_Optimum]:
    """W is the kernel again, with an amplitude of its own. `roots` are roots of each class's Z."""
    scatters = [(basis.coordinates(root) ** 2).sum(axis=0) for root in roots]
    smooth = posterior.Range(VARIANCE_FLOOR, sample.variance, _LARGEST_VARIANCE)
    return _stationary_optima(sample, basis, scatters, smooth)


def given(
    sample: ClassStatistics, variations: list[Covariance], basis: GridBasis
) -> list[_Optimum]:
    """V is known, one for all classes or one each: white plus low rank, over the pixels."""
    rotated = [Covariance(v.diagonal, basis.coordinates(v.factor)) for v in variations]
    optima = []
    for label, (count, mean) in enumerate(_counts_and_means(sample, basis)):
        noise = rotated[label % len(rotated)]
        optima.append(_Optimum(*_best_amplitude(basis.eigenvalues, noise, mean, count), noise))
    return optima


def per_pixel(
    sample: ClassStatistics, variations: list[Covariance], basis: GridBasis
) -> list[_Optimum]:
    """The same as `given`, for a V that is diagonal over the pixels and so has full rank.

    Pixels divided by their deviations have white noise, and the kernel V^-½ K V^-½. In its
    eigenbasis an amplitude costs O(d), where `given` would factorise a d×d matrix for each.
    """
    rotation = basis.rows(np.arange(len(basis.eigenvalues)))
    kernel, unit = rotation * basis.eigenvalues @ rotation.T, diagonal(np.ones(len(rotation)))
    optima = []
    for count, mean, (floor, factor) in zip(sample.counts, sample.means, variations, strict=True):
        deviations = np.sqrt(floor + (factor**2).sum(axis=0))
        eigenvalues, vectors = eigenbasis(kernel / np.outer(deviations, deviations))
        whitened = (mean - BLACK) / deviations @ vectors
        noise = Covariance(floor, basis.coordinates(factor))
        optima.append(_Optimum(*_best_amplitude(eigenvalues, unit, whitened, count), noise))
    return optima


def _best_amplitude(
    eigenvalues: Array, noise: Covariance, mean: Array, count: int
) -> tuple[float, float]:
    """The highest evidence under a known V, and the amplitude that gives it."""
    peak, (amplitude,) = posterior.maximise(
        lambda a: posterior.mean_evidence(a * eigenvalues, noise, mean, count), _AMPLITUDES
    )
    return peak, float(amplitude)


def _stationary_optima(
    sample: ClassStatistics, basis: GridBasis, scatters: list[Array], smooth: posterior.Range
) -> list[_Optimum]:
    optima = []
    for (count, mean), scatter in zip(_counts_and_means(sample, basis), scatters, strict=True):
        # A class of one image, or of copies, would otherwise be certain that it never varies.
        floor = max(sample.variance / count**2, VARIANCE_FLOOR)
        rough = posterior.Range(floor, sample.variance, _LARGEST_VARIANCE)
        evidence = partial(_stationary_evidence, basis.eigenvalues, mean, scatter, count)
        peak, (amplitude, w, noise) = posterior.maximise(evidence, _AMPLITUDES, smooth, rough)
        optima.append(_Optimum(peak, float(amplitude), diagonal(w * basis.eigenvalues + noise)))
    return optima


def _stationary_evidence(
    eigenvalues: Array, mean: Array, scatter: Array, count: int, *hyper: float
) -> float:
    amplitude, smooth, rough = hyper
    noise = smooth * eigenvalues + rough
    of_mean = posterior.mean_evidence(amplitude * eigenvalues, diagonal(noise), mean, count)
    return of_mean + posterior.scatter_evidence(noise, scatter, count)


def _counts_and_means(sample: ClassStatistics, basis: GridBasis) -> list[tuple[int, Array]]:
    """Each class's count, and its mean as a departure from the prior's, in the basis."""
    return list(zip(sample.counts.tolist(), basis.coordinates(sample.means - BLACK), strict=True))
