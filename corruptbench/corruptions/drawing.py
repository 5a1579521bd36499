"""Drawing a corruption on some images of a set, the same whoever draws them."""

from typing import Literal, NamedTuple

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.images import Array
from corruptbench.keys.fingerprint import rng_for

_NEVER_USED = np.random.default_rng(0)


class Draw(NamedTuple):
    """What seeds one draw, besides the corruption itself."""

    seed: int
    split: Literal["test", "train"]
    number: int

    def rng_for(self, corruption: Corruption, first_position: int = 0) -> np.random.Generator:
        if not corruption.random:
            return _NEVER_USED  # seeding takes longer than damaging a small image
        start = [first_position] if first_position and not corruption.by_image else []
        return rng_for(self.seed, self.split, corruption, self.number, *start)


def damage(corruption: Corruption, images: Array, positions: Array, draw: Draw) -> Damaged:
    """Damage (n, height, width, channels) images that lie at `positions` in their set.

    The result has the same shape, and a mask of (n, height, width). Unless the corruption is
    seeded by image, its pixels depend on which images are drawn together.
    """
    rng = draw.rng_for(corruption, int(positions[0]) if len(positions) else 0)
    damaged, mask = corruption.at(
        positions, images[..., 0] if images.shape[3] == 1 else images, rng
    )
    return Damaged(damaged.reshape(images.shape), mask)
