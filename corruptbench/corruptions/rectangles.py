"""Rectangles that hide part of an image, at a random place in each."""

from dataclasses import dataclass

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged, overwrite, paint, random_greys
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import Array
from corruptbench.settings import Count, Fraction


@dataclass(frozen=True)
class Blocks(Corruption):
    """`count` rectangles, `cover` of the area if none overlap, each in its own random grey."""

    cover: Fraction = 0.25
    count: Count = 3

    rng_name = "blocks"
    family = "occlusion"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        size = _size(images, self.cover / self.count)
        hidden = np.zeros(images.shape[:3], dtype=bool)
        for _ in range(self.count):
            inside = _rectangles(images, _corners(images, size, rng), size)
            images = paint(images, inside, random_greys(rng))
            hidden |= inside
        return overwrite(images, hidden, images)


@dataclass(frozen=True)
class Patch(Corruption):
    """One rectangle, `cover` of the area, cut from a random place in another image of the set."""

    cover: Fraction = 0.25

    rng_name = "patch"
    family = "occlusion"
    donors = 1

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        count, height, width = images.shape[:3]
        size = _size(images, self.cover)
        target, source = _corners(images, size, rng), _corners(images, size, rng)
        rows = (np.arange(height) + (source - target)[:, :1]) % height
        columns = (np.arange(width) + (source - target)[:, 1:]) % width
        assert rng.donors is not None
        aligned = rng.donors[
            np.arange(count)[:, None, None], 0, rows[:, :, None], columns[:, None, :]
        ]
        return overwrite(images, _rectangles(images, target, size), aligned)


def _size(images: Array, share: float) -> Array:
    """Whole-pixel sides in the image's own proportions, for an area near `share` of it."""
    _, height, width = images.shape[:3]
    if share == 0:
        return np.zeros(2, dtype=int)
    rows = max(round(height * share**0.5), 1)
    return np.array([rows, np.clip(round(share * height * width / rows), 1, width)])


def _corners(images: Array, size: Array, rng: ImageRng) -> Array:
    """A top left corner for each image, such that the rectangle lies wholly inside."""
    return rng.integers(images.shape[1:3] - size + 1, 2)


def _rectangles(images: Array, corners: Array, size: Array) -> Array:
    down = np.arange(images.shape[1]) - corners[:, :1]
    across = np.arange(images.shape[2]) - corners[:, 1:]
    rows, columns = (down >= 0) & (down < size[0]), (across >= 0) & (across < size[1])
    return rows[:, :, None] & columns[:, None, :]
