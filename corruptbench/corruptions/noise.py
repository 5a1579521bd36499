"""Damage that strikes each pixel independently."""

from dataclasses import dataclass

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged, overwrite
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.settings import Fraction


@dataclass(frozen=True)
class Impulse(Corruption):
    """Each pixel, with probability `rate`, becomes black or white at even odds."""

    rate: Fraction = 0.3

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        draw = rng.random(images.shape, dtype=np.float32)
        values = np.where(draw < self.rate / 2, np.float32(BLACK), np.float32(WHITE))
        return overwrite(images, draw < self.rate, values)
