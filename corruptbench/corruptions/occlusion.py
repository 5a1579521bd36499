"""Damage that hides a region: Yuan & Neubauer's block and mesh (section 4.2), and rectangles."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from corruptbench.corruptions.base import Corruption, Damaged, overwrite, paint, random_greys
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import Array
from corruptbench.settings import Count, Fraction

# The middles of the eye, nose and mouth bands, as shares of a cropped face's height.
_BAND_CENTRES = np.array([7, 16, 26]) / 32


@dataclass(frozen=True)
class Block(Corruption):
    """One of three bands (eyes, nose, mouth), `cover` of the height, in one random grey."""

    cover: Fraction = 0.25

    rng_name = "block"
    family = "occlusion"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        height = images.shape[1]
        thickness = int(self.cover * height + 0.5)
        tops = np.clip(
            np.floor(_BAND_CENTRES * height - thickness / 2 + 0.5), 0, height - thickness
        )
        below_top = np.arange(height) - rng.choice(tops)[:, None]
        band = (below_top >= 0) & (below_top < thickness)
        return overwrite(images, band[:, :, None], random_greys(rng))


@dataclass(frozen=True)
class Mesh(Corruption):
    """Every `spacing`-th row and column, the same in all images, in one random grey."""

    spacing: Annotated[int, Ge(2)] = 8

    rng_name = "mesh"
    family = "occlusion"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        height, width = images.shape[1:3]
        rows, columns = (
            np.arange(size) % self.spacing == min(self.spacing, size) // 2
            for size in (height, width)
        )
        return overwrite(images, rows[:, None] | columns, random_greys(rng))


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
