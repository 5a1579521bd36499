"""Elastic warps, coarse pixels and JPEG."""

from functools import lru_cache

import cv2
import numpy as np

from corruptbench.corruptions.hendrycks.filters import bell, truncate
from corruptbench.corruptions.hendrycks.sampling import QUANTILES, ranks
from corruptbench.corruptions.resampling import MIRROR, REFLECT, resample, transform
from corruptbench.images import Array
from corruptbench.keys.compiled import compiled

_WIDEST_DIRECT_FILTER = 8.0  # pixels of deviation
_FIXED_POINT_BITS = 22  # Pillow's


def elastic_transform(
    image: Array, rng: np.random.Generator, alpha: float, sigma: float, jitter: float
) -> Array:
    """A random affine warp, and then a smooth random displacement of each pixel.

    The three lengths are shares of the shorter side.
    """
    height, width, _ = image.shape
    side = min(height, width)
    corners = np.array([[1, 1], [1, -1], [-1, -1]]) * (side // 3) + [width // 2, height // 2]
    moved = corners + rng.uniform(-jitter * side, jitter * side, (3, 2))
    matrix = cv2.getAffineTransform(corners.astype(np.float32), moved.astype(np.float32))
    values = transform(image.astype(np.float32), cv2.invertAffineTransform(matrix), MIRROR)
    if alpha:
        across, down = (
            alpha * side * _smooth_noise(rng, height, width, sigma * side) for _ in "xy"
        )
        across += np.arange(width, dtype=np.float32)
        down += np.arange(height, dtype=np.float32)[:, None]
        values = resample(values, across, down, REFLECT)
    return truncate(values)


def pixelate(image: Array, share: float) -> Array:
    """Shrinks each side to `share` by averaging, and enlarges again, as Pillow's BOX does."""
    height, width, channels = image.shape
    (rows, row_shown), (columns, column_shown) = _boxes(height, share), _boxes(width, share)
    for boxes in (columns, rows):  # each pass is rounded, so their order counts
        turned = cv2.transpose(image)
        image = _average_rows(turned.reshape(len(turned), -1), boxes)
        image = image.reshape(len(boxes), -1, channels)
    return image.take(column_shown, axis=1).take(row_shown, axis=0)


def jpeg_compression(image: Array, quality: int) -> Array:
    """Stores the image as a JPEG, and reads it back."""
    in_colour = image.shape[2] == 3
    given = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if in_colour else image
    _, stored = cv2.imencode(".jpg", given, [cv2.IMWRITE_JPEG_QUALITY, quality])
    read = cv2.imdecode(stored, cv2.IMREAD_UNCHANGED)
    assert read is not None
    return cv2.cvtColor(read, cv2.COLOR_BGR2RGB) if in_colour else read[..., None]


def _smooth_noise(rng: np.random.Generator, height: int, width: int, sigma: float) -> Array:
    """Uniform noise in ±1 under a Gaussian filter that is cut at 3 sigma, with mirrored borders."""
    if sigma <= _WIDEST_DIRECT_FILTER:
        noise = ranks(rng, height, width) * np.float32(2 / (QUANTILES - 1)) - 1
        weights = bell(sigma, 3.0)
        return cv2.sepFilter2D(noise, -1, weights, weights, borderType=cv2.BORDER_REFLECT)
    # A wide filter passes a few cosines, whose weights are sums of many uniforms and so normal.
    rows, columns = _passed_cosines(height, sigma), _passed_cosines(width, sigma)
    weights = rng.standard_normal((len(rows), len(columns)), np.float32) / 3**0.5
    return np.einsum("ky,kx->yx", rows, np.einsum("kl,lx->kx", weights, columns))


@lru_cache(maxsize=64)
def _passed_cosines(size: int, sigma: float) -> Array:
    """The filter's eigenvectors, the DCT's basis, times their gains, for gains over 0.001."""
    weights = bell(sigma, 3.0).ravel()
    frequencies = np.pi * np.arange(min(size, int(1.2 * size / sigma) + 2))[:, None] / size
    gains = np.cos(frequencies * (np.arange(len(weights)) - len(weights) // 2)) @ weights
    cosines = np.cos(frequencies * (np.arange(size) + 0.5))
    return (cosines * (gains / np.linalg.norm(cosines, axis=1))[:, None]).astype(np.float32)


@lru_cache(maxsize=64)
def _boxes(size: int, share: float) -> tuple[Array, Array]:
    """The pixels [start, stop) that each box averages, and the box that each pixel shows."""
    count = int(size * share)
    return _box_filter(size, count), _box_filter(count, size)[:, 0].copy()


def _box_filter(size: int, resized: int) -> Array:
    """In Pillow's order of arithmetic, which decides where a pixel on a box's border goes."""
    scale = size / resized
    breadth, centres = max(scale, 1.0), (np.arange(resized)[:, None] + 0.5) * scale
    pixels = (centres - breadth / 2 + 0.5).astype(int) + np.arange(int(breadth) + 2)
    offsets = (pixels - centres + 0.5) * (1 / breadth)
    inside = (pixels < (centres + breadth / 2 + 0.5).astype(int)) & (pixels < size)
    inside &= (offsets > -0.5) & (offsets <= 0.5)
    starts = pixels[:, 0] + inside.argmax(axis=1)
    return np.column_stack([starts, starts + inside.sum(axis=1)])


@compiled
def _average_rows(lines: Array, boxes: Array) -> Array:
    out = np.empty((len(boxes), lines.shape[1]), np.uint8)
    total = np.empty(lines.shape[1], np.int32)
    for box in range(len(boxes)):
        start, stop = boxes[box]
        total[:] = 1 << (_FIXED_POINT_BITS - 1)
        weight, target = np.int32((1 << _FIXED_POINT_BITS) / (stop - start) + 0.5), out[box]
        for y in range(start, stop):
            line = lines[y]
            for j in range(len(total)):
                total[j] += weight * line[j]
        for j in range(len(total)):
            target[j] = total[j] >> _FIXED_POINT_BITS
    return out
