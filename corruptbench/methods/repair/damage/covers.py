"""What overwrites pixels: a shape, and the paint that it is drawn in.

A shape is a function of (height, width), a generator and `reach`. It gives a uint8 image that is 0
where nothing is drawn, and elsewhere numbers the pieces, which may differ in colour.
"""

import string
from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.damage.fields import (
    coordinates,
    direction,
    field,
    log_uniform,
    sampled,
)

Size: TypeAlias = tuple[int, int]
Shape: TypeAlias = Callable[[Size, np.random.Generator, float], Array]

_PIECES = 255
LETTERS = list(string.ascii_letters + string.digits + "     .,")
_LEAST_OPACITY = 0.1  # from which a pixel counts as overwritten


def blobs(size: Size, rng: np.random.Generator, reach: float) -> Array:
    values = field((*size, 1), rng, rng.uniform(0, 1.2), grain=log_uniform(rng, 0.6, 2 * reach))
    values = -np.abs(values[..., 0]) if rng.random() < 0.15 else values[..., 0]  # veins
    _, pieces = cv2.connectedComponents(
        (values > np.quantile(values, 1 - _share(rng))).astype(np.uint8)
    )
    return np.where(pieces, pieces % _PIECES + 1, 0).astype(np.uint8)


def strokes(size: Size, rng: np.random.Generator, reach: float) -> Array:
    """Scratches, wires and pen strokes."""
    thickness, bend = log_uniform(rng, 1, 3 * reach), rng.choice([0, 0.1, 0.4])
    length = log_uniform(rng, 3 * thickness, 60 * reach)

    def draw(canvas: Array, piece: int) -> None:
        steps = np.exp(1j * np.cumsum(rng.normal(0, bend, 16))) * direction(rng) * length / 16
        path = np.cumsum(steps)
        path += complex(*(rng.random(2) * size[::-1])) - path.mean()
        points = np.stack([path.real, path.imag], axis=1).astype(np.int32)
        cv2.polylines(
            canvas, [points], False, piece, max(round(thickness * rng.uniform(0.7, 1)), 1)
        )

    return _repeated(draw, size, rng)


def boxes(size: Size, rng: np.random.Generator, reach: float) -> Array:
    """Rectangles or ellipses, from a few large ones to many small."""
    usual, is_round = log_uniform(rng, 1, 7 * reach), rng.random() < 0.35

    def draw(canvas: Array, piece: int) -> None:
        middle, half = rng.random(2) * size[::-1], usual * np.exp(rng.normal(0, 0.35, 2))
        if is_round:
            cv2.ellipse(
                canvas,
                (middle.tolist(), (2 * half).tolist(), rng.uniform(0, 180)),
                piece,
                cv2.FILLED,
            )
        else:
            first, last = np.array([middle - half, middle + half], int).tolist()
            cv2.rectangle(canvas, first, last, piece, cv2.FILLED)

    return _repeated(draw, size, rng)


def bands(size: Size, rng: np.random.Generator, reach: float) -> Array:
    """Rows or columns that a sensor or a line has lost, at no regular spacing."""
    axis, thickness = int(rng.random() < 0.4), log_uniform(rng, 0.5, 2 * reach)
    lines = np.arange(size[axis]) // (1 if rng.random() < 0.4 else max(round(thickness), 1))
    pieces = rng.integers(1, _PIECES, size[axis]) * (rng.random(size[axis]) < _share(rng))
    return np.broadcast_to(np.expand_dims(pieces[lines], 1 - axis), size).astype(np.uint8)


def text(size: Size, rng: np.random.Generator, reach: float) -> Array:
    """Lines of letters, or scattered words."""
    scale, font = log_uniform(rng, 0.3, 0.35 * reach**0.9), int(rng.integers(8))
    thickness, side = max(round(scale * rng.uniform(0.8, 3.5)), 1), round(1.5 * max(size))
    canvas, is_scattered = np.zeros((side, side), np.uint8), rng.random() < 0.35
    for top in np.arange(0, side, scale * rng.uniform(20, 45)):
        letters = "".join(rng.choice(LETTERS, rng.integers(3, 12) if is_scattered else 80))
        place = (rng.integers(-side // 3, side) if is_scattered else -rng.integers(20), top)
        line = np.zeros_like(canvas)
        cv2.putText(line, letters, np.array(place, int).tolist(), font, scale, 255, thickness)
        canvas[line > 127] = rng.integers(1, _PIECES)
    angle = rng.uniform(-90, 90) * (rng.random() < 0.3)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), angle, 1)
    turn[:, 2] -= (side - np.array(size[::-1])) // 2
    return cv2.warpAffine(canvas, turn, size[::-1], flags=cv2.INTER_NEAREST)


def grid(size: Size, rng: np.random.Generator, reach: float) -> Array:
    """Bars, or a mesh of two or three sets of them, straight or bent."""
    count, period = rng.choice([1, 2, 3], p=[0.3, 0.6, 0.1]), log_uniform(rng, 3, 10 * reach)
    duty = max(1 - (1 - _share(rng)) ** (1 / count), 1 / period)
    places = coordinates(size) * (direction(rng) if rng.random() < 0.5 else 1j ** rng.integers(2))
    if rng.random() < 0.25:
        places += rng.uniform(0, 0.3) * period * (field((*size, 2), rng, 2.5) @ [1, 1j])
    apart = np.pi / count * (rng.uniform(0.6, 1) if rng.random() < 0.3 else 1)
    period = round(period) if rng.random() < 0.5 else period
    across = [(places * np.exp(1j * apart * n)).real / period + rng.random() for n in range(count)]
    return (np.array(across) % 1 < duty).any(axis=0).astype(np.uint8)


def painted(image: Array, pieces: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The image with the pieces drawn on it, and where it was overwritten."""
    count = 1 if rng.random() < 0.7 else int(rng.choice([2, 8, _PIECES]))
    paint = _colours(image, count, rng)[pieces % count]
    if rng.random() < 0.35:  # shaded or textured
        slope, shared = rng.uniform(0, 2.5), rng.choice([1, 3], p=[0.7, 0.3])
        texture = field((*pieces.shape, shared), rng, slope, grain=2 * rng.random() ** 2)
        paint = paint + log_uniform(rng, 0.005, 0.08) * texture
    elif rng.random() < 0.04:
        paint = rng.random(image.shape)
    opacity = (pieces > 0).astype(np.float32)[..., None]
    layer: Array = np.dstack([paint * opacity, opacity]).astype(np.float32)
    if (edge := rng.random()) < 0.2:
        layer = cv2.GaussianBlur(layer, (0, 0), log_uniform(rng, 0.35, 1.1))
    elif edge < 0.45:  # off the grid, so that the pixels of its rim are covered in any part
        offsets = 0.4 * field((*pieces.shape, 2), rng, 0, grain=log_uniform(rng, 1, 5)) @ [1, 1j]
        layer = sampled(layer, coordinates(pieces.shape) + offsets)
    elif edge < 0.57:  # thinner towards its rim
        thickness = cv2.GaussianBlur(layer[..., 3], (0, 0), rng.uniform(0.8, 3))[..., None]
        layer *= 1 - rng.uniform(0.1, 0.6) * (1 - thickness)
    if rng.random() < 0.12:
        layer *= rng.uniform(0.75, 1)
    return image * (1 - layer[..., 3:]) + layer[..., :3], layer[..., 3] > _LEAST_OPACITY


def impulses(image: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Scattered values, or whole pixels, become black, white or anything."""
    shape = image.shape if rng.random() < 0.45 else (*image.shape[:2], 1)
    if rng.random() < 0.35:
        values: Array = rng.random(image.shape if rng.random() < 0.7 else shape)
    else:
        values = rng.random(shape) < rng.beta(2, 2)
    rate = log_uniform(rng, 0.003, 0.2) if rng.random() < 0.4 else rng.uniform(0.05, 0.6)
    struck = rng.random(shape) < rate / shape[2] ** 0.6
    return np.where(struck, values, image), struck.any(axis=2)


def _colours(image: Array, count: int, rng: np.random.Generator) -> Array:
    """Black and white, greys, dull or any colours, or some of the image's own."""
    first, greys = rng.integers(2), rng.random((count, 1))
    return [
        np.repeat((np.arange(count)[:, None] + first) % 2, 3, axis=1).astype(float),
        np.repeat(greys, 3, axis=1),
        greys * rng.uniform(0.3, 1, 3),
        rng.random((count, 3)),
        rng.choice(image.reshape(-1, 3), count),
    ][rng.choice(5, p=[0.25, 0.25, 0.2, 0.25, 0.05])]


def _share(rng: np.random.Generator) -> float:
    """Of the image, to be covered."""
    return float(rng.uniform(0.02, 0.55))


def _repeated(draw: Callable[[Array, int], None], size: Size, rng: np.random.Generator) -> Array:
    canvas, wanted = np.zeros(size, np.uint8), _share(rng) ** 1.3 * np.prod(size)
    for piece in range(1, _PIECES):
        draw(canvas, piece)
        if cv2.countNonZero(canvas) > wanted:
            break
    return canvas
