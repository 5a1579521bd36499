"""Bilinear resampling. OpenCV 4.10 rounds positions to 1/32 pixel, and so gives other pixels."""

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

# What lies beyond the border of `abcd`: 000|abcd, aaa|abcd, cba|abcd or dcb|abcd.
ZERO, NEAREST, REFLECT, MIRROR = range(4)


def transform(image: Array, matrix: Array, border: int) -> Array:
    """out(p) = image(matrix · (p, 1)), with p = (column, row)."""
    columns, rows = _positions(matrix, *image.shape[:2])
    return resample(image, columns, rows, border)


def resample(image: Array, columns: Array, rows: Array, border: int) -> Array:
    """out(y, x) = image(rows[y, x], columns[y, x]), for a float32 (height, width, channels)."""
    # A tuple's length is known when compiling, so the loop over the channels is unrolled.
    return _resample(image, columns, rows, border, (0,) * image.shape[2])


@compiled
def _resample(image: Array, columns: Array, rows: Array, border: int, pixel: tuple[int]) -> Array:
    height, width, _ = image.shape
    out = np.empty_like(image)
    for y in range(height):
        for x in range(width):
            row, column = np.floor(rows[y, x]), np.floor(columns[y, x])
            down, across = rows[y, x] - row, columns[y, x] - column
            top, left, bottom, right = int(row), int(column), int(row) + 1, int(column) + 1
            if top < 0 or bottom >= height or left < 0 or right >= width:
                top, bottom = _inside(top, height, border), _inside(bottom, height, border)
                left, right = _inside(left, width, border), _inside(right, width, border)
            for c in range(len(pixel)):
                a, b = _pixel(image, top, left, c), _pixel(image, top, right, c)
                d, e = _pixel(image, bottom, left, c), _pixel(image, bottom, right, c)
                upper, lower = a + across * (b - a), d + across * (e - d)
                out[y, x, c] = upper + down * (lower - upper)
    return out


@compiled
def _positions(matrix: Array, height: int, width: int) -> tuple[Array, Array]:
    columns, rows = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            columns[y, x] = matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2]
            rows[y, x] = matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2]
    return columns, rows


@compiled
def _inside(index: int, size: int, border: int) -> int:
    """The pixel that stands for `index`, or -1 for none."""
    if 0 <= index < size:
        return index
    if border == ZERO:
        return -1
    if border == NEAREST or size == 1:
        return 0 if index < 0 else size - 1
    repeated = 1 if border == REFLECT else 0
    period = 2 * (size - 1 + repeated)
    index %= period
    return index if index < size else period - repeated - index


@compiled
def _pixel(image: Array, row: int, column: int, channel: int) -> np.float32:
    if row < 0 or column < 0:
        return np.float32(0)
    return np.float32(image[np.uint64(row), np.uint64(column), channel])
