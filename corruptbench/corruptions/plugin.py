"""A user's corruption as a row."""

from dataclasses import dataclass

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.plugin import Plugin

_FAR_OUTSIDE = 30  # further than added noise reaches, but short of a white of 255


@dataclass(frozen=True)
class PluginCorruption(Corruption):
    plugin: Plugin

    stream_name = "PluginCorruption"

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        with self.plugin.imported() as kind:
            result = kind(**self.plugin.settings)(images.copy(), rng)
        if not isinstance(result, tuple) or len(result) != 2:
            raise ValueError("a corruption must return (images, mask); the mask may be None")
        damaged = np.asarray(result[0], dtype=np.float32)
        if damaged.shape != images.shape:
            raise ValueError(f"the corruption gave images of {damaged.shape}, not {images.shape}")
        if (stray := damaged[np.abs(damaged) > _FAR_OUTSIDE]).size:
            raise ValueError(f"the corruption gave a pixel of {stray[0]:g}; black is -1, white 1")
        damaged = np.clip(damaged, BLACK, WHITE)
        mask = np.asarray(True if result[1] is None else result[1], dtype=bool)
        return Damaged(damaged, np.broadcast_to(mask, images.shape).copy())
