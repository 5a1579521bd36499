"""What optics and movement do: each pixel becomes a mixture of its neighbours."""

import cv2
import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.damage.fields import (
    convolved,
    coordinates,
    direction,
    log_uniform,
    path_kernel,
    sampled,
    size_of,
)


def defocus(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """An oval kernel, exp(−r^p): peaked for a small p, and flat-topped for a large one."""
    radius, stretch = rng.uniform(0.55, 2.1 * reach), np.exp(rng.normal(0, 0.15))
    half = int(2.5 * radius) + 1
    offsets = (coordinates((2 * half + 1,) * 2) - complex(half, half)) * direction(rng)
    distance = np.hypot(offsets.real * stretch, offsets.imag / stretch) / radius
    kernel = np.exp(-np.minimum(distance ** log_uniform(rng, 1.5, 8), 30))
    return convolved(image, kernel / kernel.sum(), rng)


def shake(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """The whole image moves during the exposure."""
    return convolved(image, path_kernel(rng, rng.uniform(1.5, 9 * reach**0.9)), rng)


def sweep(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """The image grows or turns about a point during the exposure, so the blur varies across it."""
    sides = np.array(image.shape[1::-1]) - 1
    frame = np.maximum(size_of(reach), sides)  # of which the image is a crop
    middle = rng.normal(0.5, 0.12, 2) * frame - rng.random(2) * (frame - sides)
    places = coordinates(image.shape)
    offsets = places - complex(*middle)
    turn = direction(rng) if rng.random() < 0.3 else 1
    motion = turn * rng.uniform(0.02, 0.15)
    times = np.linspace(-1, 1, 5 + round(2 * reach)) + rng.uniform(-0.15, 0.15)
    return np.mean([sampled(image, places + time * motion * offsets) for time in times], axis=0)


def scatter(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Each pixel is read from a random place nearby, as through a rough pane."""
    softness = rng.uniform(0.1, 0.55 * reach**0.65)
    if rng.random() < 0.5:
        image = cv2.GaussianBlur(image, (0, 0), softness)
    offsets = rng.normal(0, rng.uniform(0.3, 1.1 * reach**0.7), (2, *image.shape[:2]))
    places = coordinates(image.shape) + offsets[0] + 1j * offsets[1]
    moved = sampled(image, places, cv2.INTER_NEAREST if rng.random() < 0.85 else cv2.INTER_LINEAR)
    return cv2.GaussianBlur(moved, (0, 0), softness)
