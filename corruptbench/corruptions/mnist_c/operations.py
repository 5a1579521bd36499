"""MNIST-C's warps, and the operations that it took from ImageNet-C and changed."""

import math

import cv2
import numpy as np

from corruptbench.corruptions.base import Damaged
from corruptbench.corruptions.hendrycks.filters import bell, gaussian, truncate
from corruptbench.corruptions.hendrycks.sampling import QUANTILES, normal, ranks
from corruptbench.corruptions.hendrycks.weather import fogged, mud
from corruptbench.corruptions.resampling import ZERO
from corruptbench.corruptions.warps import rotation, warp
from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

_MUD_LEVEL = 63


def rounded(values: Array) -> Array:
    return truncate(values.astype(np.float32, copy=False), 0.5)


def glass_blur(image: Array, rng: np.random.Generator, sigma: float, passes: int) -> Array:
    """Blurs vertically, swaps half of the pixels with a neighbour, and blurs again."""
    blurred = truncate(_blur_columns(image, sigma))
    _swap_neighbours(blurred, ranks(rng, passes, *image.shape[:2]))
    return rounded(_blur_columns(blurred, sigma))


def shear(image: Array, rng: np.random.Generator, radians: float) -> Array:
    """Slants the image to the left or the right."""
    angle = radians * _sign(rng)
    return _warp_on_black(image, np.array([[1, -math.sin(angle)], [0, math.cos(angle)]]))


def scale(image: Array, factor: float) -> Array:
    """Shrinks the image about its centre."""
    return _warp_on_black(image, np.eye(2) / factor)


def rotate(image: Array, rng: np.random.Generator, radians: float) -> Array:
    """Turns the image one way or the other."""
    return _warp_on_black(image, rotation(radians * _sign(rng)))


def translate(image: Array, rng: np.random.Generator, pixels: int) -> Array:
    """Moves the image along one of the diagonals."""
    return _warp_on_black(image, np.eye(2), pixels * np.array([_sign(rng), _sign(rng)]))


def brightness(image: Array, offset: float) -> Array:
    """Adds `offset` to every value."""
    return np.rint(np.minimum(np.arange(256) / 255 + offset, 1) * 255).astype(np.uint8)[image]


def stripe(image: Array) -> Damaged:
    """Inverts the left and the right quarter."""
    quarter = image.shape[1] // 4
    inverted = np.ones(image.shape[:2], dtype=bool)
    inverted[:, quarter:-quarter] = False
    return Damaged(np.where(inverted[..., None], ~image, image), inverted)


def fog(image: Array, rng: np.random.Generator, amount: float, decay: float, grid: int) -> Array:
    """Adds a corner of a large plasma fractal, and dims the sum."""
    return rounded(fogged(image, rng, amount, decay, grid))


def spatter(
    image: Array,
    rng: np.random.Generator,
    noise: tuple[float, float],
    sigma: float,
    threshold: float,
    softness: float,
) -> Damaged:
    """Splashes dark grey mud."""
    cover = mud(gaussian(normal(rng, *noise, *image.shape[:2]), sigma) > threshold, softness)
    return Damaged(rounded(image + cover[..., None] * (np.float32(_MUD_LEVEL) - image)), cover > 0)


def _sign(rng: np.random.Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def _warp_on_black(image: Array, linear: Array, shift: Array | float = 0.0) -> Array:
    return rounded(warp(image.astype(np.float32), linear, shift, ZERO))


def _blur_columns(image: Array, sigma: float) -> Array:
    """The benchmark's filter took the columns for channels, and so never mixed them."""
    values = image.astype(np.float32)
    return cv2.filter2D(values, -1, bell(sigma), borderType=cv2.BORDER_REPLICATE).reshape(
        image.shape
    )


@compiled
def _swap_neighbours(image: Array, drawn: Array) -> None:
    """A rank's top bit says whether to swap; its two lowest, whether to look up and left."""
    height, width, channels = image.shape
    for bits in drawn:
        for y in range(height - 1, 1, -1):
            for x in range(width - 1, 1, -1):
                if bits[y, x] < QUANTILES // 2:
                    row, column = y - (bits[y, x] & 1), x - (bits[y, x] >> 1 & 1)
                    for c in range(channels):
                        image[y, x, c], image[row, column, c] = (
                            image[row, column, c],
                            image[y, x, c],
                        )
