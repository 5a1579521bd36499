"""What training sees: clean scenes, each beside a damaged copy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.methods.repair import damage, scenes
from corruptbench.methods.repair.cues import LARGEST_SIZE
from corruptbench.methods.repair.damage import covers, digital, noise
from corruptbench.methods.repair.damage.fields import log_uniform, reach_of
from corruptbench.methods.repair.network import SMALLEST_SIDE
from corruptbench.methods.repair.stages import Stage

_THUMBNAIL, _SMALLEST_DECOY, _PHOTOGRAPH = 32, 64, 200  # sides, in pixels
_SHARE_SMALLER, _SHARE_LARGER = 0.07, 0.12  # of the batches from photographs
_SHARE_FRAMED, _SHARE_DRAWN = 0.03, 0.04
_MOST_EXAMPLES = 96  # in a batch: of tiny images, drawing the damage is most of the work
_SHARE_SAVED = 0.55  # as JPEG, after the damage


class Batch(NamedTuple):
    damaged: Array  # (n, 3, side, side), from −1 to 1
    clean: Array
    overwritten: Array  # (n, 1, side, side), boolean
    kinds: Array  # (n, kinds), true for those that changed it
    size: float  # the side of the pictures that these are crops of


@dataclass(frozen=True, eq=False)
class Examples:
    images: Array  # (n, height, width, channels), from −1 to 1
    indices: Array  # of those to use
    stage: Stage
    rng: np.random.Generator

    def __post_init__(self) -> None:
        height, width = self.images.shape[1:3]
        if min(height, width) < SMALLEST_SIDE:
            raise InputError(
                f"a repairer learns from images of at least {SMALLEST_SIDE}×{SMALLEST_SIDE} "
                f"pixels, not {height}×{width}"
            )

    def batch(self) -> Batch:
        size = self._size()
        side = min(int(size) // SMALLEST_SIDE * SMALLEST_SIDE, self.stage.crop)
        count = int(np.clip(self.stage.pixels // side**2, 1, _MOST_EXAMPLES))
        examples = [self._example(side, size) for _ in range(count)]
        damaged, clean, masks, kinds = map(np.array, zip(*examples, strict=True))
        pairs = 2 * np.array([damaged, clean], np.float32).transpose(0, 1, 4, 2, 3) - 1
        return Batch(pairs[0], pairs[1], masks[:, None], kinds, size)

    def _size(self) -> float:
        """Photographs also stand in for thumbnails, and for larger photographs."""
        own, chance = min(self.images.shape[1:3]), self.rng.random()
        if own < _PHOTOGRAPH:
            return own
        if chance < _SHARE_SMALLER:
            return _THUMBNAIL if self.rng.random() < 0.5 else log_uniform(self.rng, _THUMBNAIL, 180)
        return LARGEST_SIZE if chance > 1 - _SHARE_LARGER else self.rng.uniform(0.7, 1) * own

    def _example(self, side: int, size: float) -> tuple[Array, Array, Array, Array]:
        stage, rng, reach = self.stage, self.rng, reach_of(size)
        families = stage.families
        shapes = {
            shape: odds
            for shape, odds in damage.SHAPES.items()
            if "occlusion" in families
            and (stage.text_and_grids or shape not in (covers.text, covers.grid))
        }
        image, mask = self._scene(side, size), np.zeros((side, side), bool)
        is_covered = rng.random() < stage.share_covered
        if shapes and size >= _PHOTOGRAPH and not is_covered and rng.random() < _SHARE_DRAWN:
            image = scenes.drawing(side, shapes, rng, reach)
        if stage.share_decoys and size >= _SMALLEST_DECOY and rng.random() < stage.share_decoys:
            is_page = not is_covered and rng.random() < 0.45
            image = scenes.page(side, rng) if is_page else scenes.burnt(image, rng)
        clean, done = image, list[damage.Damage]()
        if rng.random() < (0.2 if is_covered else stage.share_changed):
            # Large photographs come from cameras, whose noise is their usual damage.
            if "noise" in families and size == LARGEST_SIZE and rng.random() < 0.3:
                image, done = damage.as_stored(noise.sensor(image, rng, reach)), [noise.sensor]
            else:
                image, done = damage.changed(image, families, rng, reach)
        if is_covered:
            image, mask = damage.overwritten(image, shapes, "noise" in families, rng, reach)
            if "noise" in families and rng.random() < 0.08:
                image = damage.as_stored(image + rng.normal(0, rng.uniform(0, 0.04), image.shape))
        is_photograph = size >= _PHOTOGRAPH and "digital" in families
        if is_photograph and image is not clean and rng.random() < _SHARE_SAVED:
            image = digital.saved(image, rng)
        return image, clean, mask, np.array([kind in done for kind in damage.EVERY_KIND])

    def _scene(self, side: int, size: float) -> Array:
        rng, own = self.rng, min(self.images.shape[1:3])
        zoom = size / own
        if zoom > 1:  # a large photograph is as sharp as this one, or softer
            zoom = log_uniform(rng, 0.8, 3)
        elif zoom > 0.7 and rng.random() < 0.2:
            zoom = 1
        scene = scenes.crop(self.images[rng.choice(self.indices)], side, zoom, rng)
        return scenes.framed(scene, rng) if rng.random() < _SHARE_FRAMED else scene
