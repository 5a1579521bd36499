"""Gaussian kernel densities, with the width that maximises the leave-one-out likelihood."""

from collections.abc import Sequence

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.maths.distances import normalise_rows, squared_distances
from corruptbench.methods.maths.ppca import SMALLEST_VARIANCE
from corruptbench.methods.variational.mixture import Mixture


def fit_kernel_densities(classes: Sequence[Array], shared_width: bool) -> list[Mixture]:
    """One kernel on each point. A class with one distinct point takes the shared width."""
    varied = [len(np.unique(points, axis=0)) > 1 for points in classes]
    informative = [points for points, usable in zip(classes, varied, strict=True) if usable]
    shared = leave_one_out_variance(informative or [np.concatenate(classes)])
    densities = []
    for points, usable in zip(classes, varied, strict=True):
        variance = leave_one_out_variance([points]) if usable and not shared_width else shared
        count = len(points)
        densities.append(Mixture(np.full(count, -np.log(count)), points, np.full(count, variance)))
    return densities


def leave_one_out_variance(classes: Sequence[Array]) -> float:
    """Maximise Σ_n log Σ_{j≠n} N(x_n | x_j, σ² I), with j in n's class.

    Its fixed point is σ² = Σ_n Σ_j r_nj ‖x_n − x_j‖² / (N M). Duplicates are left out with the
    point itself, as they would drive the width to zero.
    """
    distinct = [np.unique(points, axis=0) for points in classes]
    tables = [squared_distances(points, points) for points in distinct if len(points) > 1]
    if not tables:
        return SMALLEST_VARIANCE
    others = [table[~np.eye(len(table), dtype=bool)].reshape(len(table), -1) for table in tables]
    terms = sum(map(len, others)) * classes[0].shape[1]
    variance = max(sum(table.min(axis=1).sum() for table in others) / terms, SMALLEST_VARIANCE)
    for _ in range(200):
        previous = variance
        expected = sum((normalise_rows(t / (-2 * variance))[0] * t).sum() for t in others)
        variance = max(expected / terms, SMALLEST_VARIANCE)
        if abs(variance - previous) < 1e-8 * variance:
            break
    return float(variance)
