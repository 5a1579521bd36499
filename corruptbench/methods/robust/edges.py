"""What the recognisers see of an image: its edges by direction and place, and its colours."""

from typing import NamedTuple, Self

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.plane import gradient, pool, unit

_ANGLES = np.arange(8) * np.pi / 4
_COMPASS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)], axis=1).astype(np.float32)
_GRIDS = 8, 32  # the coarsest and the finest
_FAINTEST, _WEAKEST_CELL = 0.02, 0.3  # stored recognisers depend on these


class Edges(NamedTuple):
    """The strength of edges in eight directions on a coarse grid, whatever the contrast.

    The defaults are those of model files that do not say.
    """

    grid: int = 8
    blur: float = 0.6
    signed: bool = True  # else opposite directions are one, so that a negative looks the same
    above_median: bool = False  # drops what noise adds to every cell and direction

    @classmethod
    def suiting(cls, shape: tuple[int, ...], signed: bool, constants: Constants) -> Self:
        grid = int(np.clip(min(shape[-2:]) / constants.edge_cell, *_GRIDS))
        return cls(grid, constants.edge_blur, signed, True)

    def __call__(self, images: Array, intact: Array | None = None) -> Array:
        """`intact` is how much each pixel's edge counts, from 0 to 1."""
        count, (height, width) = len(images), images.shape[-2:]
        slopes, lengths = _slopes(images, self.blur)
        along = _COMPASS @ slopes
        along -= lengths / 2
        np.maximum(along, 0, out=along)
        if intact is not None:
            along *= flatten(intact)[:, None]
        if not self.signed:
            along = along[:, :4] + along[:, 4:]
        pooled = pool(along.reshape(count, -1, height, width), self.grid)
        if self.above_median:
            ordered = np.sort(pooled.reshape(count, -1))
            pooled = np.maximum(pooled - ordered[:, ordered.shape[1] // 2, None, None, None], 0)
        # A bare square root would blow up the faint noise that a repair leaves on flat ground.
        floor = _FAINTEST * pooled.max(axis=(1, 2, 3), keepdims=True)
        roots = np.sqrt(pooled + floor) - np.sqrt(floor)
        energy = (roots**2).sum(axis=1, keepdims=True)
        roots /= np.sqrt(energy + _WEAKEST_CELL * energy.mean(axis=(2, 3), keepdims=True) + 1e-9)
        features = unit(roots.reshape(count, -1))
        if images.ndim == 3:
            return features
        hues = flatten(pool(images - images.mean(axis=1, keepdims=True), self.grid))
        return np.concatenate([features, hues * (2 / hues.shape[1] ** 0.5)], axis=1)


def directions(images: Array) -> Array:
    """The gradients as unit vectors, but shorter where they are faint."""
    slopes, lengths = _slopes(images, Edges().blur)
    return slopes / (lengths + _WEAKEST_CELL * lengths.mean(axis=2, keepdims=True) + 1e-6)


def _slopes(images: Array, blur: float) -> tuple[Array, Array]:
    """The gradients, (n, 2, values), and their lengths, (n, 1, values)."""
    down, across = (flatten(slope)[:, None] for slope in gradient(images, blur))
    return np.concatenate([down, across], axis=1), np.sqrt(down * down + across * across)
