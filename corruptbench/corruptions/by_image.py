"""Corruptions that seed each image from its position, so that any chunk can be drawn alone."""

import copy
from typing import Any, Self

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.images import BLACK, WHITE, Array


class ByImage(Corruption):
    """A subclass damages one image at a time, in `draw`."""

    @property
    def by_image(self) -> bool:
        return True

    def draw(self, image: Array, rng: np.random.Generator) -> Array | Damaged:
        """One (height, width, channels) image, damaged; with a mask if the damage has a place."""
        raise NotImplementedError

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        return self.at(np.arange(len(images)), images, rng)

    def at(self, positions: Array, images: Array, rng: np.random.Generator) -> Damaged:
        damaged, mask = self.draw_each(positions, images.astype(np.float32, copy=False), rng)
        return Damaged(np.clip(damaged, BLACK, WHITE, out=damaged), mask)

    def draw_each(self, positions: Array, images: Array, rng: np.random.Generator) -> Damaged:
        """Takes one number from `rng`, however many images there are."""
        key, is_random = rng.bit_generator.random_raw(), self.random
        stack = np.ascontiguousarray(images if images.ndim == 4 else images[..., None])
        damaged, mask = np.empty_like(stack), np.ones(stack.shape[:3], dtype=bool)
        for index, position in enumerate(positions.tolist()):
            own = np.random.default_rng(position << 64 | key) if is_random else rng
            drawn = self.draw(stack[index], own)
            if isinstance(drawn, Damaged):
                damaged[index], mask[index] = drawn
            else:
                damaged[index] = drawn.reshape(stack.shape[1:])  # OpenCV drops a lone channel
        return Damaged(damaged.reshape(images.shape), mask)

    def carrying(self, **content: Any) -> Self:
        """A copy with what `prepare` fetched. That is no setting, and so enters no key or seed."""
        prepared = copy.copy(self)
        vars(prepared).update(content)
        return prepared
