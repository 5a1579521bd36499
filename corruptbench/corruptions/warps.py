"""Turns, changes of size and shears about the image's centre, drawn anew for each image."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from corruptbench.corruptions.base import EVERYWHERE, ByImage, Damaged
from corruptbench.corruptions.resampling import NEAREST, transform
from corruptbench.images import Array
from corruptbench.settings import Fraction

Degrees = Annotated[float, Ge(0), Le(180)]


@dataclass(frozen=True)
class Rotate(ByImage):
    """Each image turns by up to `degrees`, either way. Its edge fills the gaps."""

    degrees: Degrees = 15.0

    rng_name = "rotate"
    family = "geometry"

    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        turn = rotation(math.radians(self.degrees) * rng.uniform(-1, 1))
        return Damaged(warp(image, turn), EVERYWHERE)


@dataclass(frozen=True)
class Scale(ByImage):
    """Each image grows or shrinks by a factor of up to 1 + `change`. Its edge fills the gaps."""

    change: Fraction = 0.15

    rng_name = "scale"
    family = "geometry"

    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        return Damaged(warp(image, np.eye(2) * (1 + self.change) ** rng.uniform(-1, 1)), EVERYWHERE)


@dataclass(frozen=True)
class Affine(ByImage):
    """A turn, a stretch of each axis, a shear and a shift, up to `strength` times their limits."""

    strength: Annotated[float, Ge(0), Le(10)] = 1.0
    degrees: Degrees = 15.0
    change: Fraction = 0.15
    shear: Fraction = 0.2
    shift: Fraction = 0.08  # of the side

    rng_name = "affine"
    family = "geometry"

    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        (turn, slant), stretch, move = self.strength * rng.uniform(-1, 1, (3, 2))
        linear = rotation(math.radians(self.degrees) * turn) @ [[1, self.shear * slant], [0, 1]]
        shift = self.shift * np.array([image.shape[1], image.shape[0]]) * move
        return Damaged(warp(image, linear * (1 + self.change) ** stretch, shift), EVERYWHERE)


def rotation(radians: float) -> Array:
    cos, sin = math.cos(radians), math.sin(radians)
    return np.array([[cos, -sin], [sin, cos]])


def warp(image: Array, linear: Array, shift: Array | float = 0.0, border: int = NEAREST) -> Array:
    """out(p) = image(linear·(p − centre) + centre + shift), bilinearly, with p = (column, row)."""
    height, width = image.shape[:2]
    centre = np.array([width - 1, height - 1]) / 2
    matrix = np.column_stack([linear, centre - linear @ centre + shift])
    return transform(image, matrix, border)
