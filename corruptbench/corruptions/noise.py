"""Damage that strikes each pixel independently."""

from dataclasses import dataclass

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged, everywhere, overwrite
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.settings import Fraction, NonNegative


@dataclass(frozen=True)
class Impulse(Corruption):
    """Each pixel, with probability `rate`, becomes black or white at even odds."""

    rate: Fraction = 0.3

    stream_name = "Impulse"

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        draw = rng.random(images.shape, dtype=np.float32)
        values = np.where(draw < self.rate / 2, np.float32(BLACK), np.float32(WHITE))
        return overwrite(images, draw < self.rate, values)


@dataclass(frozen=True)
class RandomImpulse(Corruption):
    """Each pixel, with probability `rate`, becomes a grey of its own, drawn uniformly."""

    rate: Fraction = 0.3

    stream_name = "RandomImpulse"

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        struck = rng.random(images.shape, dtype=np.float32) < self.rate
        greys = BLACK + (WHITE - BLACK) * rng.random(images.shape, dtype=np.float32)
        return overwrite(images, struck, greys)


@dataclass(frozen=True)
class Gaussian(Corruption):
    """Normal noise of deviation `sigma` on every pixel, where black is -1 and white is 1."""

    sigma: NonNegative = 0.5

    stream_name = "Gaussian"

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        return everywhere(images + self.sigma * rng.standard_normal(images.shape, dtype=np.float32))
