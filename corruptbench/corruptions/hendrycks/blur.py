"""Blurs: out of focus, through frosted glass, and from a moving or zooming camera."""

from functools import cache

import cv2
import numpy as np

from corruptbench.corruptions.hendrycks.filters import bell, streak, sum_of_zooms, truncate
from corruptbench.corruptions.hendrycks.sampling import RANK_BITS, ranks
from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

_ROUND_DOWN = -0.4999  # OpenCV rounds to the nearest level


def gaussian_blur(image: Array, sigma: float) -> Array:
    """A Gaussian filter."""
    weights = bell(sigma)
    blurred = cv2.sepFilter2D(
        image, -1, weights, weights, delta=_ROUND_DOWN, borderType=cv2.BORDER_REPLICATE
    )
    return blurred.reshape(image.shape)


def defocus_blur(image: Array, radius: float, softness: float) -> Array:
    """Averages over a disc with a softened rim."""
    changes = _column_changes(radius, softness)
    half = len(changes) - 1
    padded = cv2.copyMakeBorder(image, half, half, half, half, cv2.BORDER_REFLECT_101)
    return truncate(
        _correlate_symmetric(padded.reshape(len(padded), -1), changes, image.shape[2])
    ).reshape(image.shape)


def glass_blur(
    image: Array, rng: np.random.Generator, sigma: float, reach: int, passes: int
) -> Array:
    """Blurs, overwrites each pixel in turn with one near it, and blurs again."""
    blurred, drawn = gaussian_blur(image, sigma), ranks(rng, passes, *image.shape[:2], 2)
    if image.shape[2] == 1:
        _copy_neighbours(blurred[..., 0], drawn, reach)
    else:  # with a fourth channel, a pixel moves as one word
        padded = cv2.cvtColor(blurred, cv2.COLOR_RGB2RGBA)
        _copy_neighbours(padded.view(np.uint32).reshape(image.shape[:2]), drawn, reach)
        blurred = cv2.cvtColor(padded, cv2.COLOR_RGBA2RGB)
    return gaussian_blur(blurred, sigma)


def motion_blur(image: Array, rng: np.random.Generator, radius: int, sigma: float) -> Array:
    """Smears to one side, within 45 degrees of the horizontal."""
    return streak(image, radius, sigma, rng.uniform(-45, 45))


def zoom_blur(image: Array, count: int, step: float) -> Array:
    """Averages the image and `count` zooms on its centre, by 1, 1 + `step` and so on."""
    # The benchmarks' factors carry this rounding error, and it decides some of the zooms' sizes.
    step = (1 + step) - 1
    zooms = sum_of_zooms(image, tuple(1 + index * step for index in range(1, count)))
    share = 1 / (count + 1)
    return cv2.addWeighted(image, 2 * share, zooms, share, _ROUND_DOWN, dtype=cv2.CV_8U)


def _disc(radius: float, softness: float) -> Array:
    """From radius 8 the disc touches its grid's mirrored border, and sums to a little over 1."""
    half, window = (8, 3) if radius <= 8 else (int(radius), 5)
    rows, columns = np.ogrid[-half : half + 1, -half : half + 1]
    disc = (rows**2 + columns**2 <= radius**2).astype(np.float32)
    kernel = cv2.GaussianBlur(disc / disc.sum(), (window, window), softness)
    used = kernel.max(axis=0) > 1e-12
    return kernel[used][:, used]


@cache
def _column_changes(radius: float, softness: float) -> Array:
    """For the disc's lower right quarter, each weight less the one to its right."""
    kernel = _disc(radius, softness)
    changes = -np.diff(kernel[len(kernel) // 2 :, len(kernel) // 2 :], append=np.float32(0))
    changes[0] /= 2  # the middle row is paired with itself
    return changes


@compiled
def _correlate_symmetric(padded: Array, changes: Array, channels: int) -> Array:
    """Correlate lines of pixels with a kernel that is symmetric in both axes.

    Going inwards, a column of a disc differs from the one before in only a few weights, its
    `changes`, so its weighted sum is updated rather than recomputed.
    """
    half = len(changes) - 1
    height, length = len(padded) - 2 * half, padded.shape[1]
    out = np.zeros((height, length - 2 * half * channels), np.float32)
    pairs, column = np.empty((half + 1, length), np.float32), np.empty(length, np.float32)
    for y in range(height):
        for dy in range(half + 1):
            pair, upper, lower = pairs[dy], padded[y + half - dy], padded[y + half + dy]
            for j in range(length):
                pair[j] = np.float32(upper[j]) + np.float32(lower[j])
        column[:] = 0
        total = out[y]
        for dx in range(half, -1, -1):
            for dy in range(half + 1):
                change, pair = changes[dy, dx], pairs[dy]
                if change != 0:
                    for j in range(length):
                        column[j] += change * pair[j]
            left, right = column[(half - dx) * channels :], column[(half + dx) * channels :]
            share = np.float32(1.0 if dx else 0.5)
            for j in range(len(total)):
                total[j] += share * (left[j] + right[j])
    return out


@compiled
def _copy_neighbours(pixels: Array, drawn: Array, reach: int) -> None:
    """The paper says "swap", but in the benchmarks' files the neighbour keeps its value."""
    height, width = pixels.shape
    for offsets in drawn:
        for y in range(height - reach, reach, -1):
            for column in range(width - reach, reach, -1):
                x = np.uint64(column)
                down = np.int64(offsets[y, x, 0]) * 2 * reach >> RANK_BITS
                across = np.int64(offsets[y, x, 1]) * 2 * reach >> RANK_BITS
                pixels[y, x] = pixels[
                    np.uint64(y - reach + down), np.uint64(column - reach + across)
                ]
