"""A new image of a class is N(posterior mean, C + V). Missing pixels are integrated out."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from corruptbench.images import Array
from corruptbench.methods.gp.class_models import ClassPosterior, Posteriors
from corruptbench.methods.gp.covariance import LOG_2PI, Precision
from corruptbench.methods.gp.kernels import GridBasis


class Predictive(NamedTuple):
    """In the coordinates of the basis."""

    mean: Array
    precision: Precision


def predictives(model: Posteriors) -> list[Predictive]:
    return [
        Predictive(
            model.basis.coordinates(posterior.mean.ravel()),
            posterior.covariance.plus(posterior.variation).inverse(),
        )
        for posterior in model.classes
    ]


def log_densities(basis: GridBasis, classes: list[Predictive], images: Array) -> Array:
    """log p(the pixels that are not NaN | class) for each flat image, (images, classes).

    With precision P, residual r and missing pixels M, filled with any value, and b = (Pr)_M:
    log p(observed) = log p(filled) + ½ bᵀ P_MM⁻¹ b − ½ log|P_MM / 2π|.
    """
    missing = np.isnan(images)
    coordinates = basis.coordinates(np.where(missing, 0, images).astype(np.float64))
    ever_missing = np.flatnonzero(missing.any(axis=0))
    directions = basis.rows(ever_missing)
    gaps = _by_pattern(missing[:, ever_missing])

    densities = np.empty((len(images), len(classes)))
    for label, (mean, precision) in enumerate(classes):
        residuals = coordinates - mean
        densities[:, label] = precision.log_density(residuals)
        if gaps:
            block = precision.between(directions)
            gradients = precision.times(residuals) @ directions.T
            for rows, gap in gaps:
                gain = _integral(block[np.ix_(gap, gap)], gradients[np.ix_(rows, gap)])
                densities[rows, label] += gain
    return densities


def draw(
    basis: GridBasis, posterior: ClassPosterior, count: int, rng: np.random.Generator
) -> Array:
    """New images of one class, (count, height, width)."""
    departures = basis.pixels(posterior.covariance.plus(posterior.variation).draw(count, rng))
    return posterior.mean + departures.reshape(count, *posterior.mean.shape)


def _by_pattern(missing: Array) -> list[tuple[Array, Array]]:
    """Images that lack the same pixels share a factorisation: their rows, and those pixels."""
    rows_of: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(missing.any(axis=1)):
        rows_of.setdefault(missing[row].tobytes(), []).append(int(row))
    return [(np.array(rows), np.flatnonzero(missing[rows[0]])) for rows in rows_of.values()]


def _integral(block: Array, gradients: Array) -> Array:
    """log ∫ exp(−bᵀu − ½ uᵀ block u) du for each row b of `gradients`."""
    lower = cholesky(block, lower=True, check_finite=False)
    whitened = solve_triangular(lower, gradients.T, lower=True, check_finite=False)
    return ((whitened**2).sum(axis=0) + len(block) * LOG_2PI) / 2 - np.log(lower.diagonal()).sum()
