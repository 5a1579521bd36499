"""Small positive definite systems, inside compiled loops, where calling LAPACK costs more."""

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled


@compiled(fastmath=True)
def solve_with_ridge(gram: Array, right: Array, ridge: float) -> Array:
    """(gram + ridge · I)⁻¹ right.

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
