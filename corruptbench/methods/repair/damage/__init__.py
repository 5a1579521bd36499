"""The random damage that a repairer learns to undo, in four families.

Each kind is a function of one float32 image, (height, width, channels) from 0 to 1, a generator,
and `reach`, which multiplies its lengths and is 1 for a 32×32 image. None uses a benchmark's code,
pictures or severities: each draws its parameters from a broad, continuous range.
"""

from collections.abc import Callable, Collection
from typing import Literal, TypeAlias

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.damage import blur, digital, noise, weather

Family: TypeAlias = Literal["noise", "blur", "weather", "digital"]
Damage: TypeAlias = Callable[[Array, np.random.Generator, float], Array]

# In the order in which light meets them, each kind with its odds within its family.
KINDS: dict[Family, dict[Damage, int]] = {
    "weather": {weather.haze: 3, weather.film: 3, weather.particles: 4, weather.exposure: 1},
    "blur": {blur.defocus: 3, blur.shake: 3, blur.sweep: 2, blur.scatter: 3},
    "noise": {noise.grain: 7, noise.impulses: 3, noise.interference: 1, noise.dropouts: 1},
    "digital": {
        digital.contrast: 3,
        digital.resampling: 4,
        digital.block_coding: 4,
        digital.warp: 2,
        digital.colour: 1,
        digital.levels: 1,
    },
}
_ODDS_OF_COUNT = 0.15, 0.62, 0.19, 0.04  # of no kind, one, two and three in an image


def damaged(
    image: Array, families: Collection[Family], rng: np.random.Generator, reach: float
) -> Array:
    """The image after up to three kinds of damage, each rounded to 8 bits as a file would be."""
    allowed = [kinds for family, kinds in KINDS.items() if family in families]
    count = rng.choice(len(_ODDS_OF_COUNT), p=_ODDS_OF_COUNT)
    for index in np.sort(rng.integers(len(allowed), size=count)):
        kinds, odds = list(allowed[index]), np.array(list(allowed[index].values()))
        kind = kinds[rng.choice(len(kinds), p=odds / odds.sum())]
        changed = kind(image, rng, reach).reshape(image.shape)  # OpenCV drops a lone channel
        image = np.rint(255 * changed.clip(0, 1), dtype=np.float32) / 255
    return image
