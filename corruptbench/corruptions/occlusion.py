"""Yuan & Neubauer's two occlusions (section 4.2), at any image size."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from corruptbench.corruptions.base import Corruption, Damaged, overwrite, random_greys
from corruptbench.images import Array
from corruptbench.settings import Fraction

# The middles of the eye, nose and mouth bands, as shares of a cropped face's height.
_BAND_CENTRES = np.array([7, 16, 26]) / 32


@dataclass(frozen=True)
class Block(Corruption):
    """One of three bands (eyes, nose, mouth), `cover` of the height, in one random grey."""

    cover: Fraction = 0.25

    rng_name = "Block"
    family = "occlusion"

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        count, height, _ = images.shape[:3]
        thickness = int(self.cover * height + 0.5)
        tops = np.clip(
            np.floor(_BAND_CENTRES * height - thickness / 2 + 0.5), 0, height - thickness
        )
        below_top = np.arange(height) - rng.choice(tops, count)[:, None]
        band = (below_top >= 0) & (below_top < thickness)
        return overwrite(images, band[:, :, None], random_greys(count, rng))


@dataclass(frozen=True)
class Mesh(Corruption):
    """Every `spacing`-th row and column, the same in all images, in one random grey."""

    spacing: Annotated[int, Ge(2)] = 8

    rng_name = "Mesh"
    family = "occlusion"

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        count, height, width = images.shape[:3]
        rows, columns = (
            np.arange(size) % self.spacing == min(self.spacing, size) // 2
            for size in (height, width)
        )
        return overwrite(images, rows[:, None] | columns, random_greys(count, rng))
