"""What a sensor or a line adds: grain, impulses, interference and dropouts."""

import cv2
import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.damage.fields import coordinates, direction, field, log_uniform


def grain(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Noise of any spectrum, shared between the channels or not, that may grow with the light."""
    is_white = rng.random() < 0.65
    slope = rng.uniform(-1.5, 1.2)
    values = rng.standard_normal(image.shape) if is_white else field(image.shape, rng, slope)
    if rng.random() < 0.25:
        shared = min(1.0, rng.uniform(0, 1.5))
        values = (1 - shared) * values + shared * values.sum(2, keepdims=True) / 3**0.5
    power = rng.uniform(0, 1.1) * (rng.random() < 0.5)
    deviation = 0.01 + 0.17 * reach**0.7 * rng.random() ** 1.5
    return image + deviation * (2 * image) ** power * values


def impulses(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Scattered values, or whole pixels, become black, white or anything."""
    shape = image.shape if rng.random() < 0.6 else (*image.shape[:2], 1)
    values = rng.random(shape) if rng.random() < 0.3 else rng.binomial(1, rng.beta(2, 2), shape)
    return np.where(rng.random(shape) < log_uniform(rng, 0.004, 0.3), values, image)


def interference(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """A few plane waves, or an offset for each row or column."""
    height, width, channels = image.shape
    if rng.random() < 0.3:
        pattern = rng.standard_normal((height, 1, 1) if rng.random() < 0.5 else (1, width, 1))
    else:
        periods = [log_uniform(rng, 2, 10 * reach) for _ in range(rng.integers(1, 4))]
        along = [(coordinates(image.shape) * direction(rng)).real / period for period in periods]
        waves = np.sin(2 * np.pi * (np.array(along) + rng.random((len(along), 1, 1))))
        pattern = waves.sum(axis=0)[..., None] / len(waves) ** 0.5
    gains = rng.normal(0, 1, channels) if rng.random() < 0.4 else 1
    return image + log_uniform(rng, 0.02, 0.18) * gains * pattern


def dropouts(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Thin lines or small boxes of one colour."""
    height, width, channels = image.shape
    lost = np.zeros((height, width), np.uint8)
    are_lines, is_upright = rng.random(2) < (0.6, 0.4)
    for _ in range(rng.integers(1, 8)):
        start = complex(rng.uniform(0, width), rng.uniform(0, height))
        if are_lines:
            half = width * (1j ** rng.integers(2) if is_upright else rng.random() * direction(rng))
        else:
            half = reach * complex(*rng.uniform(0.5, 3, 2))
        first, last = ((int(end.real), int(end.imag)) for end in (start - half, start + half))
        if are_lines:
            cv2.line(lost, first, last, 1, int(rng.uniform(1, reach + 0.3)))
        else:
            cv2.rectangle(lost, first, last, 1, cv2.FILLED)
    colour = rng.random(channels) if rng.random() < 0.4 else rng.uniform(-1, 2)
    return np.where(lost[..., None], colour, image)
