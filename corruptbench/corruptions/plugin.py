"""A user's corruption as a row."""

from dataclasses import dataclass

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.images import Array
from corruptbench.plugin import Plugin


@dataclass(frozen=True)
class PluginCorruption(Corruption):
    plugin: Plugin

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        with self.plugin.imported() as kind:
            result = kind(**self.plugin.settings)(images.copy(), rng)
        if not isinstance(result, tuple) or len(result) != 2:
            raise ValueError("a corruption must return (images, mask); the mask may be None")
        damaged = np.asarray(result[0], dtype=np.float32)
        if damaged.shape != images.shape:
            raise ValueError(f"the corruption gave images of {damaged.shape}, not {images.shape}")
        mask = np.asarray(True if result[1] is None else result[1], dtype=bool)
        return Damaged(damaged, np.broadcast_to(mask, images.shape).copy())
