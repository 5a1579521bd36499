"""Propose how far an image has been shifted, by correlation with typical training images."""

from functools import cache
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.robust.exemplars import clusters
from corruptbench.methods.robust.plane import blur, is_picture, unit

TEMPLATES = 96
SAMPLE = 4000


class Templates(NamedTuple):
    outlines: Array  # (templates, pixels); none if the inputs are not pictures


def fit_templates(images: Array, rng: np.random.Generator) -> Templates:
    if not is_picture(images.shape):
        return Templates(np.empty((0, images[0].size), np.float32))
    sample = _outlines(images[rng.permutation(len(images))[:SAMPLE]].astype(np.float32))
    means = [sample[cluster].mean(axis=0) for cluster in clusters(sample, TEMPLATES, rng)]
    return Templates(unit(np.stack(means)))


def propose_shifts(templates: Templates, images: Array) -> tuple[Array, Array]:
    """Each image's best shift, (n, 2), and how much it raises the best correlation."""
    shifts, sources, visible = _candidates(*images.shape[1:])
    fits = np.stack(
        [(unit(row[sources] * visible) @ templates.outlines.T).max(1) for row in _outlines(images)]
    )
    return shifts[fits.argmax(axis=1)], fits.max(axis=1) - fits[:, len(shifts) // 2]


def shifted(shape: tuple[int, int], shifts: Array) -> tuple[Array, Array]:
    """For each shift, the pixel that lands at each place, and 0 where none does (else 1)."""
    places = np.indices(shape).reshape(2, -1) + shifts[:, :, None]
    inside = np.clip(places, 0, np.array(shape)[:, None] - 1)
    return inside[:, 0] * shape[1] + inside[:, 1], (places == inside).all(axis=1).astype(np.float32)


@cache
def _candidates(height: int, width: int) -> tuple[Array, Array, Array]:
    """Up to a fifth of each side and at most 11 steps along it. The middle one is no shift."""
    steps = [
        np.unique(np.rint(np.linspace(-1, 1, 11) * (min(side // 5, max(5, side // 6)))))
        for side in (height, width)
    ]
    shifts = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2).astype(int)
    return shifts, *shifted((height, width), shifts)


def _outlines(images: Array) -> Array:
    """A band of middle frequencies: lighting lies below it and pixel noise above."""
    side = min(images.shape[1:])
    band = flatten(blur(images, side / 32) - blur(images, side / 6))
    return unit(band - band.mean(axis=1, keepdims=True))
