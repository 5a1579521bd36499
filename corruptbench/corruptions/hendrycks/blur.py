"""Blurs: out of focus, through frosted glass, and from a moving or zooming camera."""

from functools import cache

import cv2
import numpy as np

from corruptbench.compiled import compiled
from corruptbench.corruptions.hendrycks.filters import gaussian, streak, sum_of_zooms, truncate
from corruptbench.corruptions.hendrycks.sampling import QUANTILES, ranks
from corruptbench.images import Array


def gaussian_blur(image: Array, sigma: float) -> Array:
    """A Gaussian filter."""
    return truncate(gaussian(image, sigma))


def defocus_blur(image: Array, radius: float, softness: float) -> Array:
    """Averages over a disc with a softened rim."""
    return truncate(cv2.filter2D(image.astype(np.float32), -1, _disc(radius, softness)))


def glass_blur(
    image: Array, rng: np.random.Generator, sigma: float, reach: int, passes: int
) -> Array:
    """Blurs, overwrites each pixel in turn with one near it, and blurs again."""
    blurred = gaussian_blur(image, sigma)
    _copy_neighbours(blurred, ranks(rng, passes, *image.shape[:2], 2), reach)
    return gaussian_blur(blurred, sigma)


def motion_blur(image: Array, rng: np.random.Generator, radius: int, sigma: float) -> Array:
    """Smears to one side, within 45 degrees of the horizontal."""
    return streak(image, radius, sigma, rng.uniform(-45, 45))


def zoom_blur(image: Array, count: int, step: float) -> Array:
    """Averages the image and `count` zooms on its centre, by 1, 1 + `step` and so on."""
    # The benchmarks' factors carry this rounding error, and it decides some of the zooms' sizes.
    step = (1 + step) - 1
    values = image.astype(np.float32)
    zooms = sum_of_zooms(values, tuple(1 + index * step for index in range(1, count)))
    return truncate(cv2.addWeighted(values, 2 / (count + 1), zooms, 1 / (count + 1), 0))


@cache
def _disc(radius: float, softness: float) -> Array:
    """From radius 8 the disc touches its grid's mirrored border, and sums to a little over 1."""
    half, window = (8, 3) if radius <= 8 else (int(radius), 5)
    rows, columns = np.ogrid[-half : half + 1, -half : half + 1]
    disc = (rows**2 + columns**2 <= radius**2).astype(np.float32)
    kernel = cv2.GaussianBlur(disc / disc.sum(), (window, window), softness)
    used = kernel.max(axis=0) > 1e-12
    return np.ascontiguousarray(kernel[used][:, used])


@compiled
def _copy_neighbours(image: Array, drawn: Array, reach: int) -> None:
    """The paper says "swap", but in the benchmarks' files the neighbour keeps its value."""
    height, width, channels = image.shape
    values = image.reshape(-1)
    for offsets in drawn:
        for y in range(height - reach, reach, -1):
            for x in range(width - reach, reach, -1):
                row = y - reach + offsets[y, x, 0] * 2 * reach // QUANTILES
                column = x - reach + offsets[y, x, 1] * 2 * reach // QUANTILES
                target, source = (y * width + x) * channels, (row * width + column) * channels
                for c in range(channels):
                    values[np.uint64(target + c)] = values[np.uint64(source + c)]
