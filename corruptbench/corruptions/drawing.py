"""How a draw is seeded, and drawing it on any images of a set."""

from typing import Literal, NamedTuple

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import Array
from corruptbench.keys.fingerprint import rng_for

NEVER_USED = np.random.default_rng(0)


class Draw(NamedTuple):
    """What seeds one draw, besides the corruption itself."""

    seed: int
    split: Literal["test", "train"]
    number: int

    def rng_for(self, corruption: Corruption) -> np.random.Generator:
        if not corruption.random:
            return NEVER_USED  # seeding takes longer than damaging a small image
        return rng_for(self.seed, self.split, corruption, self.number)


def damage(
    corruption: Corruption, images: Array, positions: Array, draw: Draw, donors: Array | None = None
) -> Damaged:
    """Damage (n, height, width, channels) images that lie at `positions` in their set."""
    return corruption.apply(images, ImageRng(draw.rng_for(corruption), positions, donors))
