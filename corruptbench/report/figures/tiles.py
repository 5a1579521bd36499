"""One image, curve or mask as a small RGB picture."""

import numpy as np
from PIL import Image

from corruptbench.images import BLACK, WHITE, Array

MISSING = (86, 180, 233)
WRONG = (230, 60, 20)
_INTACT, _DAMAGED = np.array([24, 36, 68]), np.array([255, 200, 70])


def tile_size(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """About `side` pixels the long way; a whole multiple where the image is enlarged."""
    shape = shape[:2]
    if 1 in shape:
        return side * 2 // 3, side * 3 // 2
    longest = max(shape)
    zoom = round(side / longest) if longest <= side else side / longest
    return max(1, round(shape[0] * zoom)), max(1, round(shape[1] * zoom))


def image_tile(image: Array, size: tuple[int, int]) -> Array:
    """Grey or colour, with missing pixels in blue. A single row or column is drawn as a curve."""
    level = (np.atleast_3d(image) - BLACK) / (WHITE - BLACK)
    if 1 in level.shape[:2]:
        level = _trace(level.mean(axis=2).ravel(), size)[..., None]
    else:
        level = _resized(level, size)
    values = np.rint(255 * np.clip(np.nan_to_num(level), 0, 1))
    return np.where(np.isnan(level).any(axis=2, keepdims=True), MISSING, values).astype(np.uint8)


def mask_tile(level: Array, size: tuple[int, int]) -> Array:
    """From navy at 0, an intact pixel, to amber at 1."""
    level = _resized(np.atleast_3d(level.reshape(1, -1) if 1 in level.shape else level), size)
    return (_INTACT + level * (_DAMAGED - _INTACT)).astype(np.uint8)


def score_levels(scores: Array) -> Array:
    """Scores on 0..1. Probabilities stay; any other scale is stretched between percentiles."""
    finite = scores[np.isfinite(scores)].astype(float)
    low, high = 0.0, 1.0
    if len(finite) and (finite.min() < 0 or finite.max() > 1):
        low, high = np.percentile(finite, [2, 98])
    return np.clip(np.nan_to_num((scores - low) / (high - low or 1), nan=1), 0, 1)


def framed(tile: Array) -> Array:
    edge = max(2, len(tile) // 20)
    frame = np.full_like(tile, WRONG)
    frame[edge:-edge, edge:-edge] = tile[edge:-edge, edge:-edge]
    return frame


def _resized(image: Array, size: tuple[int, int]) -> Array:
    """(height, width, channels). Pixels are repeated to enlarge, and averaged to shrink."""
    shrinks = size[0] < image.shape[0] and not np.isnan(image).any()
    how = Image.Resampling.BOX if shrinks else Image.Resampling.NEAREST
    planes = (Image.fromarray(plane) for plane in np.moveaxis(image, 2, 0).astype(np.float32))
    return np.dstack([np.asarray(plane.resize(size[::-1], how)) for plane in planes])


def _trace(level: Array, size: tuple[int, int]) -> Array:
    """A white line on black: each column is lit from the last column's height to its own."""
    height, width = size
    level = np.interp(np.linspace(0, len(level) - 1, width), np.arange(len(level)), level)
    here = 2 + (height - 5) * (1 - np.clip(level, 0, 1))
    last = np.concatenate([here[:1], here[:-1]])
    rows = np.arange(height)[:, None]
    lit = (rows >= np.fmin(here, last) - 1) & (rows <= np.fmax(here, last) + 1)
    return np.where(np.isnan(level), np.nan, lit)
