"""Rectangles that hide part of an image, at a random place in each."""

from dataclasses import dataclass

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged, overwrite, paint, random_greys
from corruptbench.images import Array
from corruptbench.settings import Count, Fraction


@dataclass(frozen=True)
class Blocks(Corruption):
    """`count` rectangles, `cover` of the area if none overlap, each in its own random grey."""

    cover: Fraction = 0.25
    count: Count = 3

    rng_name = "Blocks"
    family = "occlusion"

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        size = _size(images, self.cover / self.count)
        hidden = np.zeros(images.shape[:3], dtype=bool)
        for _ in range(self.count):
            inside = _rectangles(images, _corners(images, size, rng), size)
            images = paint(images, inside, random_greys(len(images), rng))
            hidden |= inside
        return overwrite(images, hidden, images)


@dataclass(frozen=True)
class Patch(Corruption):
    """One rectangle, `cover` of the area, cut from a random place in another image of the set."""

    cover: Fraction = 0.25

    rng_name = "Patch"
    family = "occlusion"

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        count, height, width = images.shape[:3]
        size = _size(images, self.cover)
        target, source = _corners(images, size, rng), _corners(images, size, rng)
        # Stepping 1 to count − 1 places round the set never lands on the image itself.
        donors = (np.arange(count) + rng.integers(1, max(count, 2), count)) % max(count, 1)
        rows = (np.arange(height) + (source - target)[:, :1]) % height
        columns = (np.arange(width) + (source - target)[:, 1:]) % width
        aligned = images[donors[:, None, None], rows[:, :, None], columns[:, None, :]]
        return overwrite(images, _rectangles(images, target, size), aligned)


def _size(images: Array, share: float) -> Array:
    """Whole-pixel sides in the image's own proportions, for an area near `share` of it."""
    _, height, width = images.shape[:3]
    if share == 0:
        return np.zeros(2, dtype=int)
    rows = max(round(height * share**0.5), 1)
    return np.array([rows, np.clip(round(share * height * width / rows), 1, width)])


def _corners(images: Array, size: Array, rng: np.random.Generator) -> Array:
    """A top left corner for each image, such that the rectangle lies wholly inside."""
    return rng.integers(0, images.shape[1:3] - size + 1, (len(images), 2))


def _rectangles(images: Array, corners: Array, size: Array) -> Array:
    down = np.arange(images.shape[1]) - corners[:, :1]
    across = np.arange(images.shape[2]) - corners[:, 1:]
    rows, columns = (down >= 0) & (down < size[0]), (across >= 0) & (across < size[1])
    return rows[:, :, None] & columns[:, None, :]
