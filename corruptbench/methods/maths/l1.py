"""L1 distances. No matrix product gives them, so this loop is compiled."""

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled


def l1_distances(points: Array, others: Array) -> Array:
    """Σ_i |a_i − b_i| for every pair, in the precision of `others`."""
    points = np.ascontiguousarray(points, dtype=others.dtype)
    distances = np.empty((len(points), len(others)), others.dtype)
    _fill(points, np.ascontiguousarray(others), distances)
    return distances


@compiled(fastmath=True)
def _fill(points: Array, others: Array, distances: Array) -> None:
    # Four points at a time share each load of `other`; 32 others stay in cache for all points.
    last = len(points) - 1
    zero = np.zeros(1, others.dtype)[0]
    for block in range(0, len(others), 32):
        for i in range(0, len(points), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b, c, d = points[i], points[j], points[k], points[m]
            for column in range(block, min(block + 32, len(others))):
                other = others[column]
                to_a = to_b = to_c = to_d = zero
                for pixel in range(len(other)):
                    to_a += abs(a[pixel] - other[pixel])
                    to_b += abs(b[pixel] - other[pixel])
                    to_c += abs(c[pixel] - other[pixel])
                    to_d += abs(d[pixel] - other[pixel])
                distances[i, column], distances[j, column] = to_a, to_b
                distances[k, column], distances[m, column] = to_c, to_d
