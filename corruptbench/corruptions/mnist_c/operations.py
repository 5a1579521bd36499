"""MNIST-C's warps, lines and edges, and the operations that it took from ImageNet-C and changed."""

import math
from itertools import pairwise

import cv2
import numpy as np

from corruptbench.corruptions.base import Damaged
from corruptbench.corruptions.hendrycks.filters import bell, gaussian, truncate
from corruptbench.corruptions.hendrycks.sampling import QUANTILES, normal, ranks
from corruptbench.corruptions.hendrycks.weather import fogged, mud
from corruptbench.corruptions.resampling import ZERO
from corruptbench.corruptions.warps import rotation, warp
from corruptbench.images import Array, grey
from corruptbench.keys.compiled import compiled

_MUD_LEVEL = 63
_FADE = 2.3  # pixels
_TOOTH = 2  # a zigzag's vertices lie this far from its base line, and twice as far apart
_DASH = 2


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


def dotted_line(image: Array, rng: np.random.Generator) -> Damaged:
    """A dashed line from the left edge to the right."""
    height, width, _ = image.shape
    first, last = rng.integers(height - 1, size=2)
    light = _path([(0, first), (width - 1, last)], height, width)
    return _lit(image, light * (np.arange(width) // _DASH % 2))


def zigzag(image: Array, rng: np.random.Generator) -> Damaged:
    """A zigzag from near the left edge to near the right."""
    height, width, _ = image.shape
    row, rise = rng.integers(height - 1), rng.integers(-5, 5)
    run = width - 5
    vertices = _teeth(math.hypot(run, rise)) @ rotation(math.atan2(rise, run)).T + [2, row]
    return _lit(image, _path(vertices.tolist(), height, width))


def _teeth(length: float) -> Array:
    """The vertices, along a base line and across it."""
    count = int((length + _TOOTH) // (2 * _TOOTH))
    vertices = [(0.0, 0.0)] + [((2 * i + 1) * _TOOTH, (-1) ** i * _TOOTH) for i in range(count)]
    if rest := length % (2 * _TOOTH):
        vertices.append((length, vertices[-1][1] / (2 * rest)))
    return np.array(vertices)


def _path(vertices: list[tuple[float, float]], height: int, width: int) -> Array:
    """Lines between (column, row) points, as bright as 1 + ln(1 − d / 2.3) at d rows from them."""
    light, rows = np.zeros((height, width)), np.arange(height)[:, None]
    for (left, start), (right, end) in pairwise(vertices):
        if left != right:
            columns = np.arange(max(math.floor(left), 0), min(math.ceil(right), width))
            distance = np.abs(rows - (start + (end - start) / (right - left) * (columns - left)))
            light[:, columns] += 1 + np.log(np.maximum(1 - distance / _FADE, 1 / math.e))
    return light


def _lit(image: Array, light: Array) -> Damaged:
    added = rounded(255 * light)[..., None]
    return Damaged(image + np.minimum(added, ~image), added[..., 0] > 0)


def canny_edges(image: Array, sigma: float, weak: float, strong: float) -> Array:
    """Replaces the image by its edges, white on black."""
    # As scikit-image finds them. OpenCV's differ: it does not interpolate.
    values, weights = grey(image) / np.float64(255), bell(sigma)
    blurred, inside = (
        cv2.sepFilter2D(plane, -1, weights, weights, borderType=cv2.BORDER_CONSTANT)
        for plane in (values, np.ones_like(values))
    )
    smooth: Array = blurred / inside
    across, down = (
        cv2.Sobel(smooth, -1, *order, borderType=cv2.BORDER_REFLECT) for order in [(1, 0), (0, 1)]
    )
    steepness = np.sqrt(across * across + down * down)
    ridges = _ridges(steepness, down, across, weak)
    count, chains = cv2.connectedComponents(ridges.view(np.uint8), connectivity=8)
    levels = np.zeros(count, np.uint8)
    levels[chains[ridges & (steepness >= strong)]] = 255
    return levels[chains][..., None].repeat(image.shape[2], axis=2)


@compiled
def _ridges(steepness: Array, down: Array, across: Array, weak: float) -> Array:
    """The inner pixels that are no less steep than the points one step up and down their slope."""
    height, width = steepness.shape
    ridges = np.zeros((height, width), np.bool_)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if steepness[y, x] < weak:
                continue
            dy, dx = 1 if down[y, x] > 0 else -1, 1 if across[y, x] > 0 else -1
            vertical, horizontal = abs(down[y, x]), abs(across[y, x])
            # A step ends between a diagonal neighbour and the straight one nearer to the slope.
            straight_y, straight_x = (dy, 0) if vertical > horizontal else (0, dx)
            way = min(vertical, horizontal) / max(vertical, horizontal)
            ridges[y, x] = True
            for sign in (1, -1):
                diagonal = steepness[y + sign * dy, x + sign * dx]
                straight = steepness[y + sign * straight_y, x + sign * straight_x]
                if diagonal * way + straight * (1 - way) > steepness[y, x]:
                    ridges[y, x] = False
    return ridges
