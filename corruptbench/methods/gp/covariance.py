"""Covariances of the form diagonal plus low rank, which never need a d×d matrix.

In the eigenbasis of the kernel, every covariance in the Gaussian-process model has this form.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from corruptbench.images import Array

LOG_2PI = float(np.log(2 * np.pi))


class Precision(NamedTuple):
    """Σ⁻¹ = diag(diagonal) − factorᵀ factor, with log|Σ|."""

    diagonal: Array  # (d,)
    factor: Array  # (rank, d)
    log_determinant: float

    def times(self, rows: Array) -> Array:
        return rows * self.diagonal - rows @ self.factor.T @ self.factor

    def log_density(self, rows: Array) -> Array:
        """log N(row | 0, Σ) for each row."""
        squares = rows**2 @ self.diagonal - ((rows @ self.factor.T) ** 2).sum(axis=-1)
        return -0.5 * (squares + self.log_determinant + len(self.diagonal) * LOG_2PI)

    def between(self, rows: Array) -> Array:
        """rows Σ⁻¹ rowsᵀ."""
        scaled, projected = rows * np.sqrt(self.diagonal), rows @ self.factor.T
        return scaled @ scaled.T - projected @ projected.T


class Covariance(NamedTuple):
    """Σ = diag(diagonal) + factorᵀ factor."""

    diagonal: Array  # (d,)
    factor: Array  # (rank, d)

    def plus(self, other: "Covariance") -> "Covariance":
        return Covariance(self.diagonal + other.diagonal, np.vstack([self.factor, other.factor]))

    def inverse(self) -> Precision:
        """Woodbury: (D + FᵀF)⁻¹ = D⁻¹ − HᵀH, with H = L⁻¹FD⁻¹ and LLᵀ = I + FD⁻¹Fᵀ."""
        if not len(self.factor):
            return Precision(1 / self.diagonal, self.factor, np.log(self.diagonal).sum())
        if len(self.factor) > len(self.diagonal):  # d rows can say as much, and are quicker to use
            triangle = np.asarray(np.linalg.qr(self.factor, mode="r"))
            return Covariance(self.diagonal, triangle).inverse()
        lower, log_determinant = self._factorised()
        factor = solve_triangular(lower, self.factor / self.diagonal, lower=True)
        return Precision(1 / self.diagonal, factor, log_determinant)

    def log_density(self, row: Array) -> float:
        """log N(row | 0, Σ). For a single row, H is not worth forming."""
        (lower, log_determinant), weighted = self._factorised(), row / self.diagonal
        explained = solve_triangular(lower, self.factor @ weighted, lower=True, check_finite=False)
        squares = row @ weighted - explained @ explained
        return float(-0.5 * (squares + log_determinant + len(row) * LOG_2PI))

    def _factorised(self) -> tuple[Array, float]:
        """L and log|Σ|."""
        scaled = self.factor / np.sqrt(self.diagonal)
        lower = np.linalg.cholesky(np.eye(len(scaled)) + scaled @ scaled.T)
        return lower, np.log(self.diagonal).sum() + 2 * np.log(lower.diagonal()).sum()

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        rank, size = self.factor.shape
        independent = rng.standard_normal((count, size)) * np.sqrt(self.diagonal)
        return independent + rng.standard_normal((count, rank)) @ self.factor


def diagonal(variances: Array) -> Covariance:
    return Covariance(variances, np.empty((0, len(variances))))
