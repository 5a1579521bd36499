"""What training sees: crops of the clean images, each beside a damaged copy."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.methods.repair.damage import Family, damaged
from corruptbench.methods.repair.network import MULTIPLE, SMALLEST_SIDE

_LARGEST_CROP = 64
_BATCH_PIXELS = 16 * 32 * 32  # so that a step takes the same time for images of any size
_MOST_REDUCTION, _MOST_REACH = 3, 3.0


@dataclass(frozen=True, eq=False)
class Examples:
    images: Array  # (n, height, width, channels), from −1 to 1
    families: Collection[Family]
    rng: np.random.Generator

    def __post_init__(self) -> None:
        height, width = self.images.shape[1:3]
        if min(height, width) < SMALLEST_SIDE:
            raise InputError(
                f"a repairer learns from images of at least {SMALLEST_SIDE}×{SMALLEST_SIDE} "
                f"pixels, not {height}×{width}"
            )

    def batch(self) -> tuple[Array, Array]:
        """Damaged images and their originals, both (n, channels, side, side) from −1 to 1."""
        shortest = min(self.images.shape[1:3])
        side = min(shortest // MULTIPLE * MULTIPLE, _LARGEST_CROP)
        # Damage to a larger picture spans more pixels, though not in proportion.
        reach = float(np.clip((shortest / 32) ** 0.6, 1, _MOST_REACH))
        rows = self.rng.integers(len(self.images), size=_BATCH_PIXELS // side**2)
        clean = [(self._crop(self.images[row], side) + 1) / 2 for row in rows]
        copies = [damaged(image, self.families, self.rng, reach) for image in clean]
        pairs = 2 * np.array([copies, clean], np.float32).transpose(0, 1, 4, 2, 3) - 1
        return pairs[0], pairs[1]

    def _crop(self, image: Array, side: int) -> Array:
        """Perhaps mirrored, and perhaps reduced, so that a crop can hold a whole scene."""
        reduction = self.rng.integers(min(min(image.shape[:2]) // side, _MOST_REDUCTION)) + 1
        span = side * reduction
        top, left = self.rng.integers(np.array(image.shape[:2]) - span + 1)
        crop = image[top : top + span, left : left + span][:, :: self.rng.choice([-1, 1])]
        return crop.reshape(side, reduction, side, reduction, -1).mean(axis=(1, 3))
