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
    sums = _along_line(image, weights, math.sin(angle), math.cos(angle))
    return truncate(sums, 0.5 / 257)  # ImageMagick rounds to 16 bits, and then truncates to 8


@cache
def _half_bell(radius: int, sigma: float) -> Array:
    weights = np.exp(-(np.arange(2 * radius + 1) ** 2) / (2 * sigma**2))
    weights /= weights.sum()
    return weights[weights > 1e-7].astype(np.float32)


@compiled
def _along_line(image: Array, weights: Array, down: float, across: float) -> Array:
    """out(y, x) = Σ_i weights[i] · image(y + i·down, x + i·across), with the edges repeated."""
    height, width, channels = image.shape
    margin, length = len(weights) * channels, width * channels
    lines, padded = image.reshape(height, length), np.empty((height, length + 2 * margin), np.uint8)
    for y in range(height):
        line, inner = lines[y], padded[y, margin:]
        for j in range(length):
            inner[j] = line[j]
        for start in range(0, margin, channels):
            for c in range(channels):
                padded[y, start + c] = line[c]
                inner[length + start + c] = line[length - channels + c]
    out = np.zeros((height, length), np.float32)
    for y in range(height):
        total = out[y]
        for i, weight in enumerate(weights):
            row = min(max(y + math.ceil(i * down - 0.5), 0), height - 1)
            source = padded[row, margin + math.ceil(i * across - 0.5) * channels :]
            for j in range(length):
                total[j] += weight * np.float32(source[j])
    return out.reshape(image.shape)


def sum_of_zooms(values: Array, factors: tuple[float, ...]) -> Array:
    """Σ over `factors` of the float32 (height, width, channels) `values` zoomed on their centre."""
    height, width, channels = values.shape
    rows, columns = _zoom_sources(height, 1, factors), _zoom_sources(width, channels, factors)
    lines = values.reshape(height, width * channels)
    return _sum_of_zooms(lines, *rows, *columns, channels).reshape(values.shape)


@lru_cache(maxsize=64)
def _zoom_sources(size: int, channels: int, factors: tuple[float, ...]) -> tuple[Array, Array]:
    """For each zoom and each value of a line: the value before its source, and the way to the next.

    The central ceil(size / z) pixels are enlarged by z with their ends aligned, and cut to `size`.
    """
    places = np.empty((len(factors), size))
    for place, factor in zip(places, factors, strict=True):
        kept = math.ceil(size / factor)
        enlarged = round(kept * factor)
        steps = np.arange(size) + (enlarged - size) // 2
        place[:] = (size - kept) // 2 + steps * (kept - 1) / (enlarged - 1)
    before = np.minimum(places.astype(int), size - 2)
    values = (before[..., None] * channels + np.arange(channels)).reshape(len(factors), -1)
    return values.astype(np.uint32), (places - before).repeat(channels, axis=1).astype(np.float32)


@compiled
def _sum_of_zooms(
    lines: Array, above: Array, down: Array, left: Array, across: Array, channels: int
) -> Array:
    height, length = lines.shape
    out, mixed = np.zeros_like(lines), np.empty(length, np.float32)
    following = mixed[channels:]
    for y in range(height):
        total = out[y]
        for zoom in range(len(above)):
            upper, lower, way = lines[above[zoom, y]], lines[above[zoom, y] + 1], down[zoom, y]
            for j in range(length):
                mixed[j] = upper[j] + way * (lower[j] - upper[j])
            sources, ways = left[zoom], across[zoom]
            for j in range(length):
                first = mixed[sources[j]]
                total[j] += first + ways[j] * (following[sources[j]] - first)
    return out
