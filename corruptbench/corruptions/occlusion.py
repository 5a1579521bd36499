"""Yuan & Neubauer's two occlusions (section 4.2), at any image size."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from corruptbench.corruptions.base import Corruption, Damaged, overwrite, random_greys
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import Array
from corruptbench.settings import Fraction

# The middles of the eye, nose and mouth bands, as shares of a cropped face's height.
_BAND_CENTRES = np.array([7, 16, 26]) / 32


@dataclass(frozen=True)
class Block(Corruption):
    """One of three bands (eyes, nose, mouth), `cover` of the height, in one random grey."""

    cover: Fraction = 0.25

    rng_name = "block"
    family = "occlusion"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        height = images.shape[1]
        thickness = int(self.cover * height + 0.5)
        tops = np.clip(
            np.floor(_BAND_CENTRES * height - thickness / 2 + 0.5), 0, height - thickness
        )
        below_top = np.arange(height) - rng.choice(tops)[:, None]
        band = (below_top >= 0) & (below_top < thickness)
        return overwrite(images, band[:, :, None], random_greys(rng))


@dataclass(frozen=True)
class Mesh(Corruption):
    """Every `spacing`-th row and column, the same in all images, in one random grey."""

    spacing: Annotated[int, Ge(2)] = 8

    rng_name = "mesh"
    family = "occlusion"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        height, width = images.shape[1:3]
        rows, columns = (
            np.arange(size) % self.spacing == min(self.spacing, size) // 2
            for size in (height, width)
        )
        return overwrite(images, rows[:, None] | columns, random_greys(rng))
