"""Propose how far an image has been shifted, by correlation with typical training images."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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


def propose_shifts(templates: Templates, images: Array, count: int) -> tuple[Array, Array]:
    """The images' best shifts, (count, n, 2), and how much each raises the best correlation."""
    shape, outlines = images.shape[1:], _outlines(images).reshape(images.shape)
    shifts = _candidates(shape)
    reach = np.abs(shifts).max()
    padded = np.pad(outlines, [(0, 0)] * (images.ndim - 2) + [(reach, reach)] * 2)
    windows = np.moveaxis(sliding_window_view(padded, shape[-2:], (-2, -1)), (-4, -3), (1, 2))
    tops, lefts = (shifts + reach).T
    fits = np.empty((len(images), len(shifts)), np.float32)
    for fit, frames in zip(fits, windows, strict=True):
        seen = flatten(frames[tops, lefts])
        fit[:] = (templates.outlines @ seen.T).max(axis=0) / np.sqrt(np.vecdot(seen, seen) + 1e-9)
    best = np.argsort(-fits, axis=1)[:, :count].T
    return shifts[best], fits[np.arange(len(fits)), best] - fits[:, len(shifts) // 2]


def shifted(shape: tuple[int, ...], shifts: Array) -> tuple[Array, Array]:
    """For each shift, the value that lands at each place, and 0 where none does (else 1)."""
    places = np.indices(shape).reshape(len(shape), 1, -1).repeat(len(shifts), axis=1)
    places[-2:] += shifts.T[..., None]
    sources = np.ravel_multi_index(tuple(places), shape, mode="clip")
    inside = (places >= 0) & (places < np.array(shape)[:, None, None])
    return sources, np.asarray(inside.all(axis=0), np.float32)


@cache
def _candidates(shape: tuple[int, ...]) -> Array:
    """Up to a fifth of each side and at most 11 steps along it. The middle one is no shift."""
    reaches = (min(side // 5, max(5, side // 6)) for side in shape[-2:])
    steps = [np.unique(np.rint(np.linspace(-reach, reach, 11))) for reach in reaches]
    return np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2).astype(int)


def _outlines(images: Array) -> Array:
    """A band of middle frequencies: lighting lies below it and pixel noise above."""
    side = min(images.shape[-2:])
    band = flatten(blur(images, side / 32) - blur(images, side / 6))
    return unit(band - band.mean(axis=1, keepdims=True))
