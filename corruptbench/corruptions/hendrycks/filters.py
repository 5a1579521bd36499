"""The filters that several corruptions are made of."""

import math
from functools import cache, lru_cache

import cv2
import numpy as np

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

# A flat area must keep its level, though single precision may leave it a hair below.
_SLACK = 1e-4


def truncate(values: Array, slack: float = _SLACK) -> Array:
    """Clip float32 `values` to 0..255 and round them down to uint8."""
    return _truncate(values.ravel(), np.float32(slack)).reshape(values.shape)


@compiled
def _truncate(values: Array, slack: float) -> Array:
    levels = np.empty(len(values), np.uint8)
    for i in range(len(values)):
        levels[i] = min(max(np.int32(values[i] + slack), np.int32(0)), np.int32(255))
    return levels


@cache
def bell(sigma: float, reach: float = 4.0) -> Array:
    """A Gaussian's weights, cut off at `reach` deviations."""
    return cv2.getGaussianKernel(2 * int(reach * sigma + 0.5) + 1, sigma, cv2.CV_64F)


def gaussian(values: Array, sigma: float) -> Array:
    """Each channel filtered, with the edge pixels repeated; float32."""
    weights = bell(sigma)
    filtered = cv2.sepFilter2D(
        values.astype(np.float32, copy=False), -1, weights, weights, borderType=cv2.BORDER_REPLICATE
    )
    return filtered.reshape(values.shape)


def streak(image: Array, radius: int, sigma: float, degrees: float) -> Array:
    """ImageMagick's motion blur: half a Gaussian along a line of whole pixels; uint8."""
    weights, angle = _half_bell(radius, sigma), math.radians(degrees)
    reach, channels = len(weights), image.shape[2]
    padded = cv2.copyMakeBorder(image, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    steps = np.arange(reach)[:, None] * [math.sin(angle), math.cos(angle)]
    starts = (reach + np.ceil(steps - 0.5).astype(int)) * [1, channels]
    sums = np.zeros(image.shape, np.float32)
    _add_shifted(sums.reshape(len(sums), -1), padded.reshape(len(padded), -1), starts, weights)
    return truncate(sums, 0.5 / 257)  # ImageMagick rounds to 16 bits, and then truncates to 8


@cache
def _half_bell(radius: int, sigma: float) -> Array:
    weights = np.exp(-(np.arange(2 * radius + 1) ** 2) / (2 * sigma**2))
    weights /= weights.sum()
    return weights[weights > 1e-7].astype(np.float32)


@compiled
def _add_shifted(sums: Array, lines: Array, starts: Array, weights: Array) -> None:
    """sums[y, j] += Σ_i weights[i] · lines[y + starts[i, 0], j + starts[i, 1]]."""
    for y in range(len(sums)):
        total = sums[y]
        for i, weight in enumerate(weights):
            source = lines[y + starts[i, 0], starts[i, 1] :]
            for j in range(len(total)):
                total[j] += weight * np.float32(source[j])


def sum_of_zooms(values: Array, factors: tuple[float, ...]) -> Array:
    """Σ over `factors` of the (height, width, channels) `values` zoomed on their centre."""
    height, width, channels = values.shape
    sources = *_zoom_sources(height, factors), *_zoom_sources(width, factors)
    # A tuple's length is known when compiling, and so the steps between channels are constants.
    sums = _sum_of_zooms(values.reshape(height, -1), *sources, (0,) * channels)
    return sums.reshape(values.shape)


@lru_cache(maxsize=64)
def _zoom_sources(size: int, factors: tuple[float, ...]) -> tuple[Array, Array]:
    """For each pixel of a line and each zoom: the pixel before its source, and the way to the next.

    The central ceil(size / z) pixels are enlarged by z with their ends aligned, and cut to `size`.
    """
    places = np.empty((size, len(factors)))
    for place, factor in zip(places.T, factors, strict=True):
        kept = math.ceil(size / factor)
        enlarged = round(kept * factor)
        steps = np.arange(size) + (enlarged - size) // 2
        place[:] = (size - kept) // 2 + steps * (kept - 1) / (enlarged - 1)
    before = np.minimum(places.astype(np.uint32), size - 2)
    return before, (places - before).astype(np.float32)


@compiled(fastmath={"contract"})
def _sum_of_zooms(
    lines: Array, above: Array, down: Array, left: Array, across: Array, pixel: tuple[int, ...]
) -> Array:
    (height, length), zooms = lines.shape, np.uint64(above.shape[1])
    channels, step = np.uint64(len(pixel)), np.uint64(len(pixel) // 3)  # grey is read three times
    out, mixed = np.empty((height, length), np.float32), np.empty((zooms, length), np.float32)
    for y in range(height):
        for zoom in range(zooms):
            upper, lower, way = lines[above[y, zoom]], lines[above[y, zoom] + 1], down[y, zoom]
            line = mixed[zoom]
            for j in range(length):
                line[j] = np.float32(upper[j]) + way * (np.float32(lower[j]) - np.float32(upper[j]))
        for x in range(np.uint64(len(left))):
            red = green = blue = np.float32(0)
            for zoom in range(zooms):
                r, way = left[x, zoom] * channels, across[x, zoom]
                g, b = r + step, r + step + step
                red += mixed[zoom, r] + way * (mixed[zoom, r + channels] - mixed[zoom, r])
                green += mixed[zoom, g] + way * (mixed[zoom, g + channels] - mixed[zoom, g])
                blue += mixed[zoom, b] + way * (mixed[zoom, b + channels] - mixed[zoom, b])
            first = x * channels
            out[y, first], out[y, first + step], out[y, first + step + step] = red, green, blue
    return out
