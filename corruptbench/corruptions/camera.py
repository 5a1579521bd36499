"""Faults of focus, exposure and aim, which touch every pixel."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from scipy.ndimage import gaussian_filter

from corruptbench.corruptions.base import Corruption, Damaged, everywhere, spread
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import Array
from corruptbench.settings import Fraction

_DIRECTIONS = np.array([(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)])


@dataclass(frozen=True)
class Blur(Corruption):
    """A Gaussian blur of deviation `sigma` pixels."""

    sigma: Annotated[float, Ge(0), Le(1000)] = 1.0

    rng_name = "blur"
    family = "blur"
    random = False

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        return everywhere(gaussian_filter(images, self.sigma, mode="nearest", axes=(1, 2)))


@dataclass(frozen=True)
class Brightness(Corruption):
    """Each image gets lighter or darker, at even odds, by `offset`; black to white is 2."""

    offset: Annotated[float, Ge(0), Le(2)] = 0.5

    rng_name = "brightness"
    family = "tone"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        signs = rng.choice(np.array([-1, 1], np.float32))
        return everywhere(images + self.offset * spread(signs, images))


@dataclass(frozen=True)
class Contrast(Corruption):
    """Each pixel moves `loss` of the way to its image's mean, channel by channel."""

    loss: Fraction = 0.5

    rng_name = "contrast"
    family = "tone"
    random = False

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        return everywhere(images + self.loss * (images.mean(axis=(1, 2), keepdims=True) - images))


@dataclass(frozen=True)
class Shift(Corruption):
    """Each image moves `pixels` in one of eight directions. Its edge fills the gap."""

    pixels: Annotated[int, Ge(0), Le(1000)] = 1

    rng_name = "shift"
    family = "geometry"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        count, height, width = images.shape[:3]
        moves = self.pixels * rng.choice(_DIRECTIONS)
        rows = np.clip(np.arange(height) - moves[:, :1], 0, height - 1)
        columns = np.clip(np.arange(width) - moves[:, 1:], 0, width - 1)
        each = np.arange(count)[:, None, None]
        return everywhere(images[each, rows[:, :, None], columns[:, None, :]])
