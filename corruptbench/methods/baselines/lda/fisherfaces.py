"""Fisherfaces (Belhumeur et al., 1997): PCA, Fisher's discriminant, then nearest neighbour."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from corruptbench.images import Array
from corruptbench.methods.maths.distances import squared_distances
from corruptbench.methods.maths.ppca import SMALLEST_VARIANCE, Eigenspace


class Fisherfaces(NamedTuple):
    centre: Array
    projection: Array  # (pixels, classes − 1 at most); the within-class covariance becomes I
    gallery: Array  # the training images, projected, in order of class
    labels: Array

    def class_distances(self, points: Array, classes: int) -> Array:
        """The squared distance to each class's nearest image; infinite for an absent class."""
        table = squared_distances((points - self.centre) @ self.projection, self.gallery)
        present, starts = np.unique(self.labels, return_index=True)
        distances = np.full((len(points), classes), np.inf)
        distances[:, present] = np.minimum.reduceat(table, starts, axis=1)
        return distances


def fit_fisherfaces(
    points: Array, labels: Array, space: Eigenspace, dimensions: int
) -> Fisherfaces:
    """Maximise |WᵀS_B W| / |WᵀS_W W| within the first `dimensions` axes of `space`."""
    order = np.argsort(labels, kind="stable")
    present, members, counts = np.unique(labels[order], return_inverse=True, return_counts=True)
    # S_W has rank n − C at most.
    basis = space.basis[:, : max(1, min(dimensions, len(points) - len(present)))]
    projected = (points[order] - space.centre) @ basis
    means = (np.add.reduceat(projected, counts.cumsum() - counts) / counts[:, None])[members]
    within = (projected - means).T @ (projected - means) / len(points)
    within += SMALLEST_VARIANCE * np.eye(len(within))
    axes = eigh(means.T @ means / len(points), within)[1][:, -max(1, len(present) - 1) :]
    return Fisherfaces(space.centre, basis @ axes, projected @ axes, labels[order])
