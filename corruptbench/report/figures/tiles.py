"""One image, curve or mask as a small RGB picture."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from corruptbench.images import BLACK, WHITE, Array
from corruptbench.report.results import Results

MISSING = (86, 180, 233)
WRONG = (230, 60, 20)
_INTACT, _DAMAGED = np.array([24, 36, 68]), np.array([255, 200, 70])
_SMALLEST_FULL_SCALE = 0.04  # so that the rounding in an intact image is not drawn as damage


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
    level = (np.atleast_3d(image).astype(np.float32) - BLACK) / (WHITE - BLACK)
    if 1 in level.shape[:2]:
        level = _trace(level.mean(axis=2).ravel(), size)[..., None]
    tile = np.empty((*level.shape[:2], 3), np.uint8)
    tile[:] = np.rint(255 * np.fmin(level.clip(0), 1))  # fmin takes NaN to 1
    if has_missing := bool(np.isnan(level.sum())):
        tile[np.isnan(level).any(axis=2)] = MISSING
    return _resized(tile, size, may_average=not has_missing)


def mask_tile(level: Array, size: tuple[int, int]) -> Array:
    """From navy at 0, an intact pixel, to amber at 1."""
    level = (level.reshape(1, -1) if 1 in level.shape else level)[..., None]
    return _resized((_INTACT + level * (_DAMAGED - _INTACT)).astype(np.uint8), size)


class DamageScale(NamedTuple):
    """The scores that a column's maps of damage draw as navy and as amber."""

    intact: float
    damaged: float
    is_probability: bool = False

    @classmethod
    def of_sizes(cls, scores: Array) -> "DamageScale":
        """A size of change is mostly far under 1, so the largest ones set the scale."""
        finite = scores[np.isfinite(scores)].astype(float)
        low, high = np.percentile(finite, [2, 98]) if len(finite) else (0, 0)
        intact = float(min(low, 0))
        return cls(intact, float(max(high, intact + _SMALLEST_FULL_SCALE)))

    def levels(self, scores: Array) -> Array:
        level = (scores.astype(float) - self.intact) / (self.damaged - self.intact)
        return np.clip(np.nan_to_num(level, nan=1), 0, 1)


def damage_scale(results: Results, row: str, column: str) -> DamageScale:
    (found,) = (c for c in results.config.columns if c.label == column)
    if (found.repair or found.method.traits).damage_is_probability:
        return DamageScale(0, 1, is_probability=True)
    scores = results.runs(row, column)[0].shown_corruption
    return results.once((damage_scale, row, column), lambda: DamageScale.of_sizes(scores))


def framed(tile: Array) -> Array:
    edge = max(2, len(tile) // 20)
    frame = np.full_like(tile, WRONG)
    frame[edge:-edge, edge:-edge] = tile[edge:-edge, edge:-edge]
    return frame


def _resized(tile: Array, size: tuple[int, int], may_average: bool = True) -> Array:
    """Pixels are repeated to enlarge, and averaged to shrink."""
    averages = may_average and size[0] < len(tile)
    how = Image.Resampling.BOX if averages else Image.Resampling.NEAREST
    return np.array(Image.fromarray(tile).resize(size[::-1], how))


def _trace(level: Array, size: tuple[int, int]) -> Array:
    """A white line on black: each column is lit from the last column's height to its own."""
    height, width = size
    level = np.interp(np.linspace(0, len(level) - 1, width), np.arange(len(level)), level)
    here = 2 + (height - 5) * (1 - np.clip(level, 0, 1))
    last = np.concatenate([here[:1], here[:-1]])
    rows = np.arange(height)[:, None]
    lit = (rows >= np.fmin(here, last) - 1) & (rows <= np.fmax(here, last) + 1)
    return np.where(np.isnan(level), np.nan, lit)
