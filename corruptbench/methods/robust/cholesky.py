"""Small positive definite systems, inside compiled loops, where BLAS and LAPACK cost more."""

from typing import TypeAlias

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

Three: TypeAlias = tuple[np.float32, np.float32, np.float32]


@compiled(fastmath=True)
def weighted_gram(rows: Array, weights: Array) -> Array:
    """The lower triangle of R W Rᵀ, 3×3 entries at a time, so that each read serves three."""
    count, zero = len(rows), np.float32(0)
    gram = np.zeros((count + 2, count + 2), np.float32)
    for j in range(0, count, 3):
        a, b, c = _three_rows(rows, j)
        for k in range(0, j + 1, 3):
            x, y, z = _three_rows(rows, k)
            with_a = with_b = with_c = zero, zero, zero
            for i in range(len(weights)):
                weighted = x[i] * weights[i], y[i] * weights[i], z[i] * weights[i]
                with_a = _plus(with_a, a[i], weighted)
                with_b = _plus(with_b, b[i], weighted)
                with_c = _plus(with_c, c[i], weighted)
            for down, sums in enumerate((with_a, with_b, with_c)):
                for across, total in enumerate(sums):
                    gram[j + down, k + across] = total
    return gram[:count, :count]


@compiled(inline="always")
def _three_rows(rows: Array, first: int) -> tuple[Array, Array, Array]:
    last = len(rows) - 1
    return rows[first], rows[min(first + 1, last)], rows[min(first + 2, last)]


@compiled(inline="always", fastmath=True)
def _plus(sums: Three, factor: np.float32, terms: Three) -> Three:
    return sums[0] + factor * terms[0], sums[1] + factor * terms[1], sums[2] + factor * terms[2]


@compiled(fastmath=True)
def solve_with_ridge(gram: Array, right: Array, ridge: float) -> Array:
    """(gram + ridge · I)⁻¹ right, from the lower triangle.

    Double precision keeps the ridge from being rounded away when the Gram matrix is singular.
    """
    lower, z = gram.astype(np.float64), right.astype(np.float64)
    for j in range(len(z)):
        for k in range(j):
            lower[j, k] = (lower[j, k] - _dot(lower[j], lower[k], k)) / lower[k, k]
        lower[j, j] = np.sqrt(ridge + max(lower[j, j] - _dot(lower[j], lower[j], j), 0))
        z[j] = (z[j] - _dot(lower[j], z, j)) / lower[j, j]
    for j in range(len(z) - 1, -1, -1):
        z[j] /= lower[j, j]
        for k in range(j):
            z[k] -= lower[j, k] * z[j]
    return z.astype(np.float32)


@compiled(fastmath=True)
def _dot(a: Array, b: Array, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += a[i] * b[i]
    return total
