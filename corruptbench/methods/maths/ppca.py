"""Probabilistic PCA (Tipping & Bishop, 1999)."""

from typing import Literal, NamedTuple

import numpy as np

from corruptbench.images import Array

# Images are in [-1, 1]. Rounding to 8 bits alone leaves this much variance in every pixel.
SMALLEST_VARIANCE = (2 / 255) ** 2 / 12


class Eigenspace(NamedTuple):
    centre: Array  # v, (pixels,)
    basis: Array  # U, (pixels, M), orthonormal columns
    residue: float  # r², the variance of each direction outside the basis

    def project(self, points: Array) -> Array:
        return (points - self.centre) @ self.basis

    def reconstruct(self, coordinates: Array) -> Array:
        return coordinates @ self.basis.T + self.centre


def fit_ppca(points: Array, dimensions: int) -> Eigenspace:
    """The maximum-likelihood solution: r² is the mean of the discarded eigenvalues."""
    count, pixels = points.shape
    dimensions = min(dimensions, count, pixels)
    centre = points.mean(axis=0, dtype=np.float64)
    centred = points - centre
    if count > pixels:
        squares, vectors = np.linalg.eigh(centred.T @ centred)
        squares, vectors = squares[::-1], vectors[:, ::-1]
    else:
        squares, mixtures = np.linalg.eigh(centred @ centred.T)
        squares, mixtures = squares[::-1], mixtures[:, ::-1]
        # QR scales the axes to unit length, and completes them where the data has lower rank.
        vectors = np.linalg.qr(centred.T @ mixtures[:, :dimensions])[0]
    residue = squares[dimensions:].sum() / count / max(pixels - dimensions, 1)
    basis = np.ascontiguousarray(vectors[:, :dimensions])
    return Eigenspace(centre, basis, max(float(residue), SMALLEST_VARIANCE))


def usual_dimensions(given: int | Literal["auto"], pixels: int) -> int:
    """Both of Yuan & Neubauer's settings, 30 of 256 and 150 of 1,280, are about an eighth."""
    return min(max(pixels // 8, 16), 150) if given == "auto" else given
