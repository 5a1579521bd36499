"""The variation W between a class's images as their empirical covariance, shrunk towards white."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import eigh

from corruptbench.images import Array
from corruptbench.methods.gp.covariance import Covariance
from corruptbench.methods.maths.folds import stratified_folds

# Each class's variance at each pixel, the covariance that the classes pool, or each class's own.
Estimate: TypeAlias = Literal["diagonal", "pooled", "class"]

MAX_RANK = 256  # bounds memory and time a class; the directions beyond it share one variance
VARIANCE_FLOOR = 1e-6  # a deviation of an eighth of an 8-bit grey level
SHRINKAGES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.85, 0.95, 1.0])
_FOLDS = 5
_ENOUGH_HELD_OUT = 5000
_CHUNK_ROWS = 4096


class SampleCovariance(NamedTuple):
    """A sample covariance: `variances` along the orthonormal `axes`, and `rest` across them."""

    axes: Array  # (rank, d)
    variances: Array  # (rank,)
    rest: float


class ClassStatistics(NamedTuple):
    counts: Array  # (classes,)
    means: Array  # (classes, d)
    scatters: Array  # (classes,) tr Z: each class's sum of squares about its mean

    @property
    def variance(self) -> float:
        """A pixel's variance within a class, on average over pixels and classes."""
        freedom = max((self.counts - 1).sum(), 1) * self.means.shape[1]
        return max(float(self.scatters.sum() / freedom), VARIANCE_FLOOR)


def summarise(images: Array, labels: Array) -> ClassStatistics:
    """The one pass over the flat images that the stated model needs."""
    counts = np.bincount(labels)
    means, scatters = np.zeros((len(counts), images.shape[1])), np.zeros(len(counts))
    for label in np.flatnonzero(counts):
        members = images[labels == label].astype(np.float64)
        means[label] = members.mean(axis=0)
        members -= means[label]
        scatters[label] = np.vdot(members, members)
    return ClassStatistics(counts, means, scatters)


def scatter_root(images: Array, labels: Array, means: Array, rank: int | None = None) -> Array:
    """Orthogonal rows R with RᵀR = Z, the scatter about the class means, or its best `rank`."""
    count, size = images.shape
    if count <= size:
        residuals = images - means[labels]
        _, vectors = _leading(residuals @ residuals.T, rank)
        return vectors.T @ residuals
    scatter = np.zeros((size, size))
    for start in range(0, count, _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        residuals = images[rows] - means[labels[rows]]
        scatter += residuals.T @ residuals
    values, vectors = _leading(scatter, rank)
    return (vectors * np.sqrt(values)).T


def sample_covariances(
    images: Array, labels: Array, sample: ClassStatistics, estimate: Estimate
) -> list[SampleCovariance]:
    """One for each class, or one in all if they pool it."""
    classes, pooled = np.arange(len(sample.counts)), estimate == "pooled"
    if estimate == "diagonal":
        return _pixel_variances(images, labels, sample)
    found = []
    for members in [classes] if pooled else classes[:, None]:
        rows = slice(None) if pooled else labels == members[0]
        root = scatter_root(images[rows], labels[rows], sample.means, MAX_RANK)
        squares = (root**2).sum(axis=1)
        freedom = max((sample.counts[members] - 1).sum(), 1)
        left_over = max(sample.scatters[members].sum() - squares.sum(), 0)
        rest = left_over / max(images.shape[1] - len(root), 1) / freedom
        found.append(SampleCovariance(root / np.sqrt(squares)[:, None], squares / freedom, rest))
    return found


def _pixel_variances(
    images: Array, labels: Array, sample: ClassStatistics
) -> list[SampleCovariance]:
    axes, found = np.eye(images.shape[1]), []
    for label, (count, mean) in enumerate(zip(sample.counts, sample.means, strict=True)):
        variances = ((images[labels == label] - mean) ** 2).sum(axis=0) / max(count - 1, 1)
        found.append(SampleCovariance(axes, variances, float(variances.min())))
    return found


def shrink(covariance: SampleCovariance, shrinkage: float, variance: float) -> Covariance:
    """V = (1 − s) S + s · variance · I."""
    along = (1 - shrinkage) * np.maximum(covariance.variances - covariance.rest, 0)
    white = (1 - shrinkage) * covariance.rest + shrinkage * variance
    return Covariance(
        np.full(covariance.axes.shape[1], white), np.sqrt(along)[:, None] * covariance.axes
    )


def choose_shrinkage(
    images: Array, labels: Array, estimate: Estimate, origins: Array | None
) -> float:
    """The shrinkage that labels the most held-out images correctly; of equals, the middle one."""
    correct, scored = np.zeros(len(SHRINKAGES), dtype=int), 0
    for held_out in stratified_folds(labels, _FOLDS, origins):
        known, known_labels = images[~held_out], labels[~held_out]
        sample = summarise(known, known_labels)
        fitted = sample_covariances(known, known_labels, sample, estimate)
        found = labels_by_shrinkage(images[held_out], sample, fitted, SHRINKAGES)
        correct += (found == labels[held_out, None]).sum(axis=0)
        scored += len(found)
        if scored >= _ENOUGH_HELD_OUT:
            break
    best = SHRINKAGES[correct == correct.max()]
    return float(best[len(best) // 2])


def labels_by_shrinkage(
    images: Array, sample: ClassStatistics, fitted: list[SampleCovariance], shrinkages: Array
) -> Array:
    """The label that N(ȳ, V) gives each image under each shrinkage, (images, shrinkages).

    Shrinking moves no axis, so one projection serves every shrinkage.
    """
    scores = np.full((len(sample.counts), len(images), len(shrinkages)), -np.inf)
    for label in np.flatnonzero(sample.counts):
        axes, variances, rest = fitted[label % len(fitted)]
        residuals = images - sample.means[label]
        along = (residuals @ axes.T) ** 2
        across = np.einsum("ij,ij->i", residuals, residuals) - along.sum(axis=1)
        squares = np.column_stack([along, across])
        shrunk = np.outer([*variances, rest], 1 - shrinkages) + shrinkages * sample.variance
        directions = np.append(np.ones(len(axes)), images.shape[1] - len(axes))
        deviance = squares @ (1 / shrunk) + directions @ np.log(shrunk)
        scores[label] = np.log(sample.counts[label]) - deviance / 2
    return scores.argmax(axis=0)


def _leading(matrix: Array, rank: int | None) -> tuple[Array, Array]:
    """The largest eigenvalues that are more than rounding, with their eigenvectors."""
    values, vectors = eigh(matrix, driver="evd", overwrite_a=True)
    kept = np.flatnonzero(values > 1e-12 * max(values[-1], 1))[::-1][:rank]
    return values[kept], vectors[:, kept]
