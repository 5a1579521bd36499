"""The two stationary kernels, and their eigenbasis on a grid of pixels."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.spatial.distance import cdist

from corruptbench.images import Array

Kernel: TypeAlias = Literal["gaussian", "laplace"]

_LOWEST_EXPONENT = -100.0  # far below rounding, and far above the slow subnormal numbers


def correlation(kernel: Kernel, points: Array, others: Array, length: float) -> Array:
    """exp(−‖a − b‖₂² / 2ℓ²) or exp(−‖a − b‖₁ / ℓ). Both are products over the axes."""
    if kernel == "gaussian":
        exponents = cdist(points, others, "sqeuclidean") / (-2 * length**2)
    else:
        exponents = cdist(points, others, "cityblock") / -length
    return np.exp(np.maximum(exponents, _LOWEST_EXPONENT))


def eigenbasis(matrix: Array) -> tuple[Array, Array]:
    """Eigenvalues, with rounding's negative ones at 0, and eigenvectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    return np.maximum(values, 0), vectors


class GridBasis(NamedTuple):
    """A kernel over all pixels is Q diag(eigenvalues) Qᵀ, with Q = down ⊗ across."""

    eigenvalues: Array  # (height · width,)
    down: Array  # (height, height)
    across: Array  # (width, width)

    def coordinates(self, pixels: Array) -> Array:
        """Qᵀ applied to each flat image."""
        return _kronecker_product(pixels, self.down, self.across)

    def pixels(self, coordinates: Array) -> Array:
        """Q applied to each row."""
        return _kronecker_product(coordinates, self.down.T, self.across.T)

    def rows(self, pixels: Array) -> Array:
        """The rows of Q that belong to these flat pixel indices."""
        row, column = np.divmod(pixels, len(self.across))
        outer = self.down[row, :, None] * self.across[column, None, :]
        return outer.reshape(len(pixels), len(self.eigenvalues))


def grid_basis(kernel: Kernel, shape: tuple[int, int], length: float) -> GridBasis:
    """Two small eigendecompositions stand for the large one: the kernel is a Kronecker product."""
    (row_values, down), (column_values, across) = (_axis(kernel, size, length) for size in shape)
    return GridBasis(np.outer(row_values, column_values).ravel(), down, across)


def _axis(kernel: Kernel, size: int, length: float) -> tuple[Array, Array]:
    points = np.arange(size, dtype=float)[:, None]
    return eigenbasis(correlation(kernel, points, points, length))


def _kronecker_product(flat: Array, left: Array, right: Array) -> Array:
    images = (flat.reshape(-1, len(right)) @ right).reshape(-1, len(left), len(right))
    return (left.T @ images).reshape(flat.shape)
