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
    return convolved(image, path_kernel(rng, rng.uniform(1.5, 9 * reach)), rng)


def sweep(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """The image grows or turns about a point during the exposure, so the blur varies across it."""
    height, width, _ = image.shape
    middle = rng.normal(0.5, 0.12, 2)
    places = coordinates(image.shape)
    offsets = places - complex(middle[0] * (width - 1), middle[1] * (height - 1))
    turn = direction(rng) if rng.random() < 0.4 else 1
    motion = turn * rng.uniform(0.6, 4.5) * reach / max(height, width)
    times = np.linspace(-1, 1, 7) + rng.uniform(-0.15, 0.15)
    return np.mean([sampled(image, places + time * motion * offsets) for time in times], axis=0)


def scatter(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Each pixel is read from a random place nearby, as through a rough pane."""
    softness = rng.uniform(0.1, 0.55 * reach**0.8)
    if rng.random() < 0.5:
        image = cv2.GaussianBlur(image, (0, 0), softness)
    offsets = rng.normal(0, rng.uniform(0.3, 1.1 * reach**0.7), (2, *image.shape[:2]))
    places = coordinates(image.shape) + offsets[0] + 1j * offsets[1]
    moved = sampled(image, places, cv2.INTER_NEAREST if rng.random() < 0.85 else cv2.INTER_LINEAR)
    return cv2.GaussianBlur(moved, (0, 0), softness)
