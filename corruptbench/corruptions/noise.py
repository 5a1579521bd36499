"""Damage that strikes each pixel independently."""

from dataclasses import dataclass

import numpy as np

from corruptbench.corruptions.base import (
    ByImage,
    Corruption,
    Damaged,
    everywhere,
    overwrite,
    random_greys,
)
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.settings import Fraction, NonNegative


@dataclass(frozen=True)
class Impulse(Corruption):
    """Each pixel, with probability `rate`, becomes black or white at even odds."""

    rate: Fraction = 0.3

    rng_name = "impulse"
    family = "noise"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        draw = rng.uniform(*images.shape[1:3])
        values = np.where(draw < self.rate / 2, np.float32(BLACK), np.float32(WHITE))
        return overwrite(images, draw < self.rate, values)


@dataclass(frozen=True)
class RandomImpulse(Corruption):
    """Each pixel, with probability `rate`, becomes a uniformly drawn grey or colour."""

    rate: Fraction = 0.3

    rng_name = "random-impulse"
    family = "noise"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        struck = rng.uniform(*images.shape[1:3]) < self.rate
        return overwrite(images, struck, random_greys(rng, *images.shape[1:]))


@dataclass(frozen=True)
class RandomPixels(ByImage):
    """Exactly `cover` of the pixels become uniformly drawn greys or colours (Wright et al.)."""

    cover: Fraction = 0.3

    rng_name = "random-pixels"
    family = "noise"

    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        height, width, _ = image.shape
        ranks = rng.permutation(height * width).reshape(height, width)
        struck = ranks < round(self.cover * height * width)
        values = BLACK + (WHITE - BLACK) * rng.random(image.shape, dtype=np.float32)
        return Damaged(np.where(struck[..., None], values, image), struck)


@dataclass(frozen=True)
class Gaussian(Corruption):
    """Normal noise of deviation `sigma` on every pixel, where black is -1 and white is 1."""

    sigma: NonNegative = 0.5

    rng_name = "gaussian"
    family = "noise"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        return everywhere(images + self.sigma * rng.normal(*images.shape[1:]))
