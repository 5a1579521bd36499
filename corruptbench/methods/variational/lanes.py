"""Thousands of small systems (I + βG), solved side by side.

LAPACK spends most of its time on a 30×30 matrix in overhead. Here each of LANES systems takes
one SIMD lane, so the innermost loop of every routine runs over systems. A symmetric or triangular
matrix is stored as its lower triangle, row by row: entry (i, j) is at i(i+1)/2 + j.
"""

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

LANES = 32
_compiled = compiled(fastmath=True)


@compiled(inline="always", fastmath=True)
def _subtract_dot(total: Array, a: Array, a_row: int, b: Array, b_row: int, length: int) -> None:
    """total −= Σ_k a[a_row + k] b[b_row + k], four terms to each store."""
    whole = length - length % 4
    for k in range(0, whole, 4):
        i, j = np.uint64(a_row + k), np.uint64(b_row + k)
        i1, i2, i3 = i + np.uint64(1), i + np.uint64(2), i + np.uint64(3)
        j1, j2, j3 = j + np.uint64(1), j + np.uint64(2), j + np.uint64(3)
        for lane in range(total.shape[0]):
            total[lane] -= (a[i, lane] * b[j, lane] + a[i1, lane] * b[j1, lane]) + (
                a[i2, lane] * b[j2, lane] + a[i3, lane] * b[j3, lane]
            )
    for k in range(whole, length):
        i, j = np.uint64(a_row + k), np.uint64(b_row + k)
        for lane in range(total.shape[0]):
            total[lane] -= a[i, lane] * b[j, lane]


@_compiled
def _gather(source: Array, rows: Array, target: Array) -> None:
    for block in range(0, len(target), 64):
        for lane in range(len(rows)):
            values = source[rows[lane], block : block + 64]
            for entry in range(len(values)):
                target[np.uint64(block + entry), lane] = values[entry]


@_compiled
def _factorise(matrix: Array, beta: Array, size: int, total: Array) -> None:
    """Turn G into L, where LLᵀ = I + βG. The diagonal is stored as its reciprocal."""
    one = matrix.dtype.type(1)
    for i in range(size):
        row = i * (i + 1) // 2
        for j in range(i + 1):
            other = j * (j + 1) // 2
            entry, pivot = matrix[row + j], matrix[other + j]
            for lane in range(len(total)):
                total[lane] = beta[lane] * entry[lane]
            _subtract_dot(total, matrix, row, matrix, other, j)
            if j < i:
                for lane in range(len(total)):
                    entry[lane] = total[lane] * pivot[lane]
            else:
                for lane in range(len(total)):
                    entry[lane] = one / np.sqrt(one + total[lane])


@_compiled
def solve(grams: Array, rows: Array, betas: Array, targets: Array) -> tuple[Array, Array]:
    """(I + βG)⁻¹ t and the diagonal of L⁻¹, for each system's β, t and G = grams[row]."""
    count, size = targets.shape
    solutions, pivots = np.empty_like(targets), np.empty_like(targets)
    matrix = np.empty((grams.shape[1], LANES), grams.dtype)
    vector, total = np.empty((size, LANES), grams.dtype), np.empty(LANES, grams.dtype)
    for start in range(0, count, LANES):
        systems = np.minimum(np.arange(start, start + LANES), count - 1)
        _gather(grams, rows[systems], matrix)
        _gather(targets, systems, vector)
        _factorise(matrix, betas[systems], size, total)
        for i in range(size):
            row = i * (i + 1) // 2
            _subtract_dot(vector[i], matrix, row, vector, 0, i)
            for lane in range(LANES):
                vector[i, lane] *= matrix[row + i, lane]
        for i in range(size - 1, -1, -1):
            row = i * (i + 1) // 2
            for lane in range(LANES):
                total[lane] = vector[i, lane] * matrix[row + i, lane]
            for lane in range(min(LANES, count - start)):
                solutions[start + lane, i] = total[lane]
                pivots[start + lane, i] = matrix[row + i, lane]
            for j in range(i):
                for lane in range(len(total)):
                    vector[j, lane] -= matrix[row + j, lane] * total[lane]
    return solutions, pivots


@_compiled
def add_inverses(
    grams: Array, rows: Array, betas: Array, weights: Array, size: int, sums: Array
) -> None:
    """sums[row] += weight · (I + βG)⁻¹, for each system."""
    count = len(rows)
    matrix = np.empty((grams.shape[1], LANES), grams.dtype)
    columns, total = np.empty_like(matrix), np.empty(LANES, grams.dtype)
    for start in range(0, count, LANES):
        systems = np.minimum(np.arange(start, start + LANES), count - 1)
        _gather(grams, rows[systems], matrix)
        _factorise(matrix, betas[systems], size, total)
        _invert(matrix, columns, size, total)
        for block in range(0, len(matrix), 64):
            for lane in range(min(LANES, count - start)):
                target, weight = sums[rows[start + lane], block : block + 64], weights[start + lane]
                for entry in range(len(target)):
                    target[entry] += weight * matrix[np.uint64(block + entry), lane]


@_compiled
def _invert(matrix: Array, columns: Array, size: int, total: Array) -> None:
    """Turn L into L⁻ᵀL⁻¹. Entry (i, j) of L⁻¹ goes to columns[j·size − j(j+1)/2 + i]."""
    for j in range(size):
        column = j * size - j * (j + 1) // 2
        for i in range(j, size):
            row = i * (i + 1) // 2
            total[:] = 1 if i == j else 0
            _subtract_dot(total, matrix, row + j, columns, column + j, i - j)
            entry, pivot = columns[column + i], matrix[row + i]
            for lane in range(len(total)):
                entry[lane] = total[lane] * pivot[lane]
    for i in range(size):
        first = i * size - i * (i + 1) // 2
        for j in range(i + 1):
            second = j * size - j * (j + 1) // 2
            total[:] = 0
            _subtract_dot(total, columns, first + i, columns, second + i, size - i)
            entry = matrix[i * (i + 1) // 2 + j]
            for lane in range(len(total)):
                entry[lane] = -total[lane]


@_compiled
def multiply(grams: Array, rows: Array, vectors: Array) -> Array:
    """Gv for each vector, with G = grams[row] and `rows` in order."""
    count, size = vectors.shape
    products, full = np.empty_like(vectors), np.empty((size, size), grams.dtype)
    start = 0
    while start < count:
        stop, packed = np.searchsorted(rows, rows[start], side="right"), grams[rows[start]]
        for i in range(size):
            for j in range(i + 1):
                full[i, j] = full[j, i] = packed[np.uint64(i * (i + 1) // 2 + j)]
        np.dot(vectors[start:stop], full, products[start:stop])
        start = stop
    return products
