"""Brightness, contrast and saturation."""

from functools import cache

import cv2
import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

_VALUES = np.arange(256) / 255


def brightness(image: Array, offset: float) -> Array:
    """Adds `offset` to V in HSV."""
    table = _brightened(offset)
    if image.shape[2] == 1:
        return cv2.LUT(image, table.diagonal().copy())
    return _by_brightest_channel(image.reshape(-1, 3), table)


def contrast(image: Array, factor: float) -> Array:
    """Multiplies each channel's deviation from its own mean by `factor`."""
    height, width, channels = image.shape
    offsets = np.array(cv2.sumElems(image)[:channels]) * ((1 - factor) / (height * width))
    return _scale_and_add(image.reshape(height, -1), factor, offsets).reshape(image.shape)


def saturate(image: Array, gain: float, offset: float) -> Array:
    """S in HSV becomes `gain` · S + `offset`. A grey image has no S, and stays as it is."""
    if image.shape[2] == 1:
        return image.copy()
    return _by_outer_channels(image.reshape(-1, 3), *_saturated(gain, offset))


def _saturations() -> Array:
    """S = (V − v) / V, for a pixel's brightest level V (rows) and its darkest v (columns)."""
    return np.maximum(_VALUES[:, None] - _VALUES, 0) / np.maximum(_VALUES[:, None], _VALUES[1])


@cache
def _brightened(offset: float) -> Array:
    """With H and S fixed, every channel keeps its ratio to V."""
    return (np.minimum(_VALUES + offset, 1)[:, None] * (1 - _saturations()) * 255).astype(np.uint8)


@cache
def _saturated(gain: float, offset: float) -> tuple[Array, Array]:
    """With H and V fixed, the darkest channel goes to V · (1 − S), and the middle one in step.

    For each brightest and darkest level: the darkest's new level, and how gaps below V grow.
    """
    darkest = _VALUES[:, None] * (1 - np.minimum(gain * _saturations() + offset, 1)) * 255
    levels = np.arange(256)
    growth = (levels[:, None] - darkest) / np.maximum(levels[:, None] - levels, 1)
    return darkest.astype(np.uint8), growth.astype(np.float32)


@compiled
def _scale_and_add(lines: Array, factor: float, offsets: Array) -> Array:
    """factor · v + its channel's offset. A flat image keeps its level, whatever the rounding."""
    out, added = np.empty_like(lines), np.empty(lines.shape[1], np.float32)
    for j in range(len(added)):
        added[j] = offsets[j % len(offsets)] + 5e-5
    for y in range(len(lines)):
        for j in range(len(added)):
            out[y, j] = np.int32(np.float32(factor) * np.float32(lines[y, j]) + added[j])
    return out


@compiled
def _by_brightest_channel(pixels: Array, table: Array) -> Array:
    out = np.empty_like(pixels)
    for i in range(len(pixels)):
        red, green, blue = pixels[i, 0], pixels[i, 1], pixels[i, 2]
        top = max(red, green, blue)
        out[i, 0], out[i, 1], out[i, 2] = table[top, red], table[top, green], table[top, blue]
    return out


@compiled
def _by_outer_channels(pixels: Array, darkest: Array, growth: Array) -> Array:
    out = np.empty_like(pixels)
    for i in range(len(pixels)):
        red, green, blue = pixels[i, 0], pixels[i, 1], pixels[i, 2]
        top, bottom = max(red, green, blue), min(red, green, blue)
        lowest, factor, v = darkest[top, bottom], growth[top, bottom], np.float32(top)
        for c in range(3):
            level = np.uint8(v - (v - np.float32(pixels[i, c])) * factor)
            out[i, c] = lowest if pixels[i, c] == bottom else level
        if top == bottom:  # grey has the hue of red
            out[i, 0] = top
    return out
