"""Gaussian kernel densities, with the width that maximises the leave-one-out likelihood."""

from collections.abc import Sequence

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.maths.distances import normalise_rows, squared_distances
from corruptbench.methods.maths.ppca import SMALLEST_VARIANCE
from corruptbench.methods.variational.mixture import Mixture


def fit_kernel_densities(
    classes: Sequence[Array], shared_width: bool, origins: Sequence[Array]
) -> list[Mixture]:
    """One kernel on each point. A class with one distinct origin takes the shared width."""
    varied = [np.ptp(_distinct(*own)[1]) > 0 for own in zip(classes, origins, strict=True)]
    if any(varied):
        shared = leave_one_out_variance(classes, origins)
    else:
        shared = leave_one_out_variance([np.concatenate(classes)], [np.concatenate(origins)])
    densities = []
    for points, own, usable in zip(classes, origins, varied, strict=True):
        alone = usable and not shared_width
        variance = leave_one_out_variance([points], [own]) if alone else shared
        count = len(points)
        densities.append(Mixture(np.full(count, -np.log(count)), points, np.full(count, variance)))
    return densities


def leave_one_out_variance(classes: Sequence[Array], origins: Sequence[Array]) -> float:
    """Maximise Σ_n log Σ_j N(x_n | x_j, σ² I), with j in n's class and of another origin.

    Its fixed point is σ² = Σ_n Σ_j r_nj ‖x_n − x_j‖² / (N M). Duplicates are left out with the
    point itself, as they would drive the width to zero.
    """
    tables = [
        (_off_diagonal(squared_distances(points, points)), _off_diagonal(own[:, None] != own))
        for points, own in map(_distinct, classes, origins)
        if np.ptp(own) > 0
    ]
    if not tables:
        return SMALLEST_VARIANCE
    terms = sum(len(table) for table, _ in tables) * classes[0].shape[1]
    nearest = sum(np.where(seen, table, np.inf).min(axis=1).sum() for table, seen in tables)
    variance = max(nearest / terms, SMALLEST_VARIANCE)
    for _ in range(200):
        previous = variance
        expected = sum(
            (normalise_rows(np.where(seen, table / (-2 * variance), -np.inf))[0] * table).sum()
            for table, seen in tables
        )
        variance = max(expected / terms, SMALLEST_VARIANCE)
        if abs(variance - previous) < 1e-8 * variance:
            break
    return float(variance)


def _distinct(points: Array, origins: Array) -> tuple[Array, Array]:
    distinct, first = np.unique(points, axis=0, return_index=True)
    return distinct, origins[first]


def _off_diagonal(table: Array) -> Array:
    return table[~np.eye(len(table), dtype=bool)].reshape(len(table), -1)
