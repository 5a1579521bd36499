"""The random damage that a repairer learns to undo, in five families.

A kind that changes pixels is a function of one float32 image, (height, width, 3) from 0 to 1, a
generator, and `reach`, which multiplies its lengths and is 1 for a 32×32 image. None uses a
benchmark's code, pictures or severities: each draws its parameters from a broad, continuous range.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, TypeAlias, TypeVar, get_args

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.damage import blur, covers, digital, noise, weather

Family: TypeAlias = Literal["noise", "blur", "weather", "digital", "occlusion"]
Damage: TypeAlias = Callable[[Array, np.random.Generator, float], Array]
T = TypeVar("T")

FAMILIES: tuple[Family, ...] = get_args(Family)
# In the order in which light meets them, each kind with its odds.
KINDS: dict[Family, dict[Damage, int]] = {
    "weather": {weather.haze: 4, weather.film: 8, weather.particles: 9, weather.exposure: 1},
    "blur": {blur.defocus: 9, blur.shake: 8, blur.sweep: 6, blur.scatter: 7},
    "noise": {noise.grain: 14, noise.photons: 4, noise.sensor: 13, noise.interference: 1},
    "digital": {
        digital.contrast: 4,
        digital.resampling: 6,
        digital.block_coding: 6,
        digital.warp: 4,
        digital.colour: 1,
        digital.levels: 1,
    },
}
EVERY_KIND = [kind for kinds in KINDS.values() for kind in kinds]
SHAPES: dict[covers.Shape, int] = {
    covers.blobs: 4,
    covers.strokes: 3,
    covers.boxes: 2,
    covers.bands: 2,
    covers.text: 3,
    covers.grid: 3,
}
_ODDS_OF_COUNT = 0.87, 0.11, 0.02  # of one kind, two and three in an image
_SHARE_OF_IMPULSES = 0.3  # among what overwrites pixels


def changed(
    image: Array, families: Collection[Family], rng: np.random.Generator, reach: float
) -> tuple[Array, list[Damage]]:
    """The image after one to three kinds of damage, and those kinds."""
    allowed = {kind: odds for f in KINDS if f in families for kind, odds in KINDS[f].items()}
    drawn = [one_of(allowed, rng) for _ in range(rng.choice([1, 2, 3], p=_ODDS_OF_COUNT))]
    for kind in allowed:
        image = as_stored(kind(image, rng, reach)) if kind in drawn else image
    return image, drawn


def overwritten(
    image: Array,
    shapes: Mapping[covers.Shape, int],
    has_impulses: bool,
    rng: np.random.Generator,
    reach: float,
) -> tuple[Array, Array]:
    """The image under an occluder or impulses, and where those lie."""
    if has_impulses and (not shapes or rng.random() < _SHARE_OF_IMPULSES):
        found, mask = covers.impulses(image, rng)
    else:
        height, width, _ = image.shape
        found, mask = covers.painted(image, one_of(shapes, rng)((height, width), rng, reach), rng)
    return as_stored(found), mask


def as_stored(image: Array) -> Array:
    """Rounded to 8 bits, as a file would be."""
    return np.rint(255 * image.clip(0, 1), dtype=np.float32) / 255


def one_of(odds: Mapping[T, int], rng: np.random.Generator) -> T:
    chances = np.array(list(odds.values()))
    return list(odds)[rng.choice(len(odds), p=chances / chances.sum())]
