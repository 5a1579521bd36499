"""Bright lines across the image."""

import math
from itertools import pairwise

import numpy as np

from corruptbench.corruptions.base import Damaged
from corruptbench.corruptions.mnist_c.operations import rounded
from corruptbench.corruptions.warps import rotation
from corruptbench.images import Array

_FADE = 2.3  # pixels
_TOOTH = 2  # a zigzag's vertices lie this far from its base line, and twice as far apart
_DASH = 2


def dotted_line(image: Array, rng: np.random.Generator) -> Damaged:
    """A dashed line from the left edge to the right."""
    height, width, _ = image.shape
    first, last = rng.integers(height - 1, size=2)
    light = _path([(0, first), (width - 1, last)], height, width)
    return _lit(image, light * (np.arange(width) // _DASH % 2))


def zigzag(image: Array, rng: np.random.Generator) -> Damaged:
    """A zigzag from near the left edge to near the right."""
    height, width, _ = image.shape
    row, rise = rng.integers(height - 1), rng.integers(-5, 5)
    run = width - 5
    vertices = _teeth(math.hypot(run, rise)) @ rotation(math.atan2(rise, run)).T + [2, row]
    return _lit(image, _path(vertices.tolist(), height, width))


def _teeth(length: float) -> Array:
    """The vertices, along a base line and across it."""
    count = int((length + _TOOTH) // (2 * _TOOTH))
    vertices = [(0.0, 0.0)] + [((2 * i + 1) * _TOOTH, (-1) ** i * _TOOTH) for i in range(count)]
    if rest := length % (2 * _TOOTH):
        vertices.append((length, vertices[-1][1] / (2 * rest)))
    return np.array(vertices)


def _path(vertices: list[tuple[float, float]], height: int, width: int) -> Array:
    """Lines between (column, row) points, as bright as 1 + ln(1 − d / 2.3) at d rows from them."""
    light, rows = np.zeros((height, width)), np.arange(height)[:, None]
    for (left, start), (right, end) in pairwise(vertices):
        if left != right:
            columns = np.arange(max(math.floor(left), 0), min(math.ceil(right), width))
            distance = np.abs(rows - (start + (end - start) / (right - left) * (columns - left)))
            light[:, columns] += 1 + np.log(np.maximum(1 - distance / _FADE, 1 / math.e))
    return light


def _lit(image: Array, light: Array) -> Damaged:
    added = rounded(255 * light)[..., None]
    return Damaged(image + np.minimum(added, ~image), added[..., 0] > 0)
