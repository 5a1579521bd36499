"""Corruptions that are written for one image at a time, with a NumPy generator."""

import copy
from typing import Any, Self

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import BLACK, WHITE, Array

EVERYWHERE = np.array(True)  # the mask of damage that has no place


class ByImage(Corruption):
    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        """One (height, width, channels) image, damaged, and its mask."""
        raise NotImplementedError

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        damaged, mask = self.draw_each(images, rng)
        return Damaged(np.clip(damaged, BLACK, WHITE, out=damaged), mask)

    def draw_each(self, images: Array, rng: ImageRng) -> Damaged:
        images = np.ascontiguousarray(images)
        damaged, mask = np.empty_like(images), np.empty(images.shape[:3], dtype=bool)
        for index, seed in enumerate(rng.seeds()):
            own = np.random.default_rng(seed) if self.random else rng.shared
            damaged[index], mask[index] = self.draw(images[index], own)
        return Damaged(damaged, mask)

    def carrying(self, **content: Any) -> Self:
        """A copy that holds what `prepare` fetched, which is no setting and so enters no key."""
        prepared = copy.copy(self)
        vars(prepared).update(content)
        return prepared
