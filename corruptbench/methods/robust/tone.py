"""Undo a change of tone: y = gain · x + a smooth field, the same in every channel."""

from functools import cache

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.robust.plane import is_picture

LEAST_GAIN = 0.05


def veil_of(pixels: Array, mean: Array, shape: tuple[int, ...]) -> Array:
    """The level and the slopes of each image that the training images' `mean` does not explain."""
    waves = cosines(shape, 2 if is_picture(shape) else 1)[0]
    solution = pixels[:, None] @ np.linalg.pinv(np.vstack([mean, waves]))
    return (solution[..., 1:] @ waves)[:, 0]


def stretched(pixels: Array, veil: Array, median: float, span: float) -> Array:
    """Each image less its veil, with the median and the range of a typical training image."""
    gain = np.ptp(pixels - veil, axis=1, keepdims=True) / max(span, 1e-3)
    return _corrected(pixels, veil + np.median(pixels - veil, axis=1, keepdims=True), gain, median)


def brightened(pixels: Array, gain: float) -> Array:
    """In more light, which leaves black as it is."""
    return np.minimum((pixels + 1) * gain - 1, 1)


def retoned(
    pixels: Array, expected: Array, trust: Array, shape: tuple[int, ...], order: int, ridge: float
) -> Array:
    """Each image without the tone that weighted ridge regression on `expected` finds in it."""
    waves, roughness = cosines(shape, order if is_picture(shape) else 1)
    design = np.empty((len(pixels), 1 + len(waves), pixels.shape[1]), np.float32)
    design[:, 0], design[:, 1:] = expected, waves
    weighted = design * (trust / pixels.shape[1])[:, None]
    system = weighted @ design.mT + np.diag(1e-6 + ridge * np.r_[0, roughness])
    solution = np.linalg.solve(system, weighted @ pixels[..., None]).mT.astype(np.float32)
    return _corrected(pixels, (solution[..., 1:] @ waves)[:, 0], solution[..., 0], 0)


def _corrected(pixels: Array, field: Array, gain: Array, offset: float) -> Array:
    """Black and white stay as they are: clipping has hidden what they were."""
    corrected = np.clip((pixels - field) / np.maximum(gain, LEAST_GAIN) + offset, -1, 1)
    return np.where(np.abs(pixels) < 1, corrected, pixels)


@cache
def cosines(shape: tuple[int, ...], order: int) -> tuple[Array, Array]:
    """Cosines of fewer than `order` half periods in all, and their squared frequencies."""
    down, across = np.nonzero(np.add.outer(np.arange(order), np.arange(order)) < order)
    places = (np.indices(shape)[-2:].reshape(2, -1) + 0.5) / np.array(shape[-2:])[:, None]
    waves = np.cos(np.pi * down[:, None] * places[0]) * np.cos(np.pi * across[:, None] * places[1])
    return waves.astype(np.float32), down**2 + across**2
