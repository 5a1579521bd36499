"""What processing and storage do: lost contrast, resampling, coding, warps, colour and levels."""

from typing import Any

import cv2
import numpy as np
from scipy import fft

from corruptbench.images import Array
from corruptbench.methods.repair.damage.fields import (
    OPPONENT,
    coordinates,
    field,
    log_uniform,
    sampled,
)

_SHRINKING = cv2.INTER_AREA, cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_NEAREST_EXACT
_ENLARGING = cv2.INTER_NEAREST_EXACT, cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR, cv2.INTER_CUBIC


def contrast(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Every value moves towards the image's mean colour, or towards some grey."""
    pivot = image.mean(axis=(0, 1)) if rng.random() < 0.7 else rng.uniform(0.1, 0.9)
    return pivot + log_uniform(rng, 0.1 / reach**0.55, 0.8) * (image - pivot)


def resampling(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Shrunk, and enlarged again."""
    size = np.array(image.shape[1::-1])
    fewer = np.ceil(size * rng.uniform(0.45 / reach**0.5, 0.95)).astype(int)
    if rng.random() < 0.4:
        # Whole pixels are merged, unevenly, in runs.
        for axis, count in zip((1, 0), fewer, strict=True):
            run = ((np.arange(image.shape[axis]) + rng.random()) * count // image.shape[axis])[None]
            merged = (run == run.T) / (run == run.T).sum(axis=1, keepdims=True)
            image = np.moveaxis(np.tensordot(merged, image, (1, axis)), 0, axis)
        return image
    small = cv2.resize(image, fewer.tolist(), interpolation=int(rng.choice(_SHRINKING)))
    return cv2.resize(small, size.tolist(), interpolation=int(rng.choice(_ENLARGING)))


def block_coding(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Each block's cosine transform is rounded, more coarsely at high frequencies and in colour."""
    side = int(rng.choice([4, 8, 16], p=[0.08, 0.87, 0.05]))
    frequency = np.hypot(*np.indices((side, side))) / side
    steps = log_uniform(rng, 0.015, 0.11 * reach**0.75) * (1 + rng.uniform(2, 10) * frequency**1.5)
    steps[0, 0] *= rng.uniform(1, 1.4)
    brightness, *colours = (image @ OPPONENT.T - [0.5, 0, 0]).transpose(2, 0, 1)
    planes = [_quantised(brightness, steps)]
    shrink, coarser = 0.5 if rng.random() < 0.8 else 1, rng.uniform(1, 2.5)
    for plane in colours:
        small = cv2.resize(plane, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        planes.append(cv2.resize(_quantised(small, coarser * steps), plane.shape[::-1]))
    return np.dstack(planes) @ np.linalg.inv(OPPONENT).T + 0.5


def _quantised(plane: Array, steps: Array) -> Array:
    (height, width), side = plane.shape, len(steps)
    padded = cv2.copyMakeBorder(plane, 0, -height % side, 0, -width % side, cv2.BORDER_REPLICATE)
    blocks = padded.reshape(-1, side, padded.shape[1] // side, side)
    rounded = np.rint(fft.dctn(blocks, axes=(1, 3), norm="ortho") / steps[:, None]) * steps[:, None]
    return fft.idctn(rounded, axes=(1, 3), norm="ortho").reshape(padded.shape)[:height, :width]


def saved(image: Array, rng: np.random.Generator) -> Array:
    """Through a JPEG file of the quality that cameras and the web use."""
    levels, quality = np.rint(255 * image).astype(np.uint8), int(rng.integers(70, 99))
    _, content = cv2.imencode(".jpg", levels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    decoded: Any = cv2.imdecode(content, cv2.IMREAD_UNCHANGED)
    return decoded.reshape(image.shape)[..., ::-1] / np.float32(255)


def warp(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """A smooth displacement, with the softness that interpolation brings."""
    shifts = field((*image.shape[:2], 2), rng, 0, grain=log_uniform(rng, 0.8, 3) * reach**0.5)
    moved = rng.uniform(0.2, 0.7 * reach**0.7) * (shifts[..., 0] + 1j * shifts[..., 1])
    return sampled(image, coordinates(image.shape) + moved)


def colour(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Too much or too little saturation, a cast, or channels out of register."""
    channels = image.shape[2]
    if rng.random() < 0.25:
        shifts = rng.normal(0, 0.8 * reach**0.5, (channels, 2)) @ [1, 1j]
        places = coordinates(image.shape) - shifts.mean()
        return np.dstack([sampled(image[..., c], places + shifts[c]) for c in range(channels)])
    grey = image.max(axis=2, keepdims=True) if rng.random() < 0.5 else image.mean(2, keepdims=True)
    cast = np.exp(rng.normal(0, 0.15, channels) * (rng.random() < 0.3))
    return cast * (grey + log_uniform(rng, 0.25, 4) * (image - grey))


def levels(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Few grey levels, dithered or not, or else too much sharpening."""
    if rng.random() < 0.3:
        soft = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.6, 1.5)).reshape(image.shape)
        return image + rng.uniform(0.5, 3) * (image - soft)
    count = round(log_uniform(rng, 3, 16))
    dither = rng.uniform(-0.5, 0.5, (*image.shape[:2], 1)) * (rng.random() < 0.4)
    return np.rint(count * image + dither) / count
