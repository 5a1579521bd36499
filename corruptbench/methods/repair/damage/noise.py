"""What a sensor or a line adds: grain, shot noise, a camera's noise, interference."""

import cv2
import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.damage.fields import (
    OPPONENT,
    coordinates,
    direction,
    field,
    log_uniform,
)


def grain(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Noise of any spectrum, shared between the channels or not, that may grow with the light."""
    is_white = rng.random() < 0.7
    slope = rng.uniform(-1.5, 1.2)
    values = rng.standard_normal(image.shape) if is_white else field(image.shape, rng, slope)
    if rng.random() < 0.25:
        shared = min(1.0, rng.uniform(0, 1.5))
        values = (1 - shared) * values + shared * values.sum(2, keepdims=True) / 3**0.5
    power = rng.uniform(0, 1.1) * (rng.random() < 0.5)
    deviation = 0.01 + 0.17 * reach**0.55 * rng.random() ** 1.1
    return image + deviation * (2 * image) ** power * values


def photons(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """So little light that each value counts a few photons."""
    white = log_uniform(rng, 30 / reach**1.5, 200)
    return rng.poisson(white * image) / white


def sensor(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """What a camera gives: it follows the light, and is smeared between neighbours and colours.

    Shot and read noise strike a Bayer mosaic in linear light, under a white balance. Demosaicing
    and the camera's own smoothing spread them, further in colour than in brightness.
    """
    light, shot = image.astype(np.float32) ** 2.2, log_uniform(rng, 2e-4, 2e-2)
    gains = np.array([rng.uniform(1, 2.3), 1, rng.uniform(1, 2.3)], np.float32)
    variance = gains * (shot * light + gains * log_uniform(rng, 0.2, 20) * shot**2)
    noise = rng.standard_normal(image.shape, np.float32)
    if rng.random() < 0.7:
        mosaic = (2**15 + 2**12 * noise[..., 0].clip(-7, 7)).astype(np.uint16)
        how = cv2.COLOR_BayerRG2RGB_EA if rng.random() < 0.5 else cv2.COLOR_BayerRG2RGB
        noise = (cv2.cvtColor(mosaic, how).astype(np.float32) - 2**15) / 2**12
    change = (light + np.sqrt(variance) * noise).clip(0, 1) ** (1 / 2.2) - image
    planes = change @ OPPONENT.T
    smear = rng.uniform(0.2, 0.45 * reach**0.6)
    for plane, spread in enumerate(smear * np.array([1, *[rng.uniform(1, 3)] * 2])):
        smooth = cv2.GaussianBlur(planes[..., plane], (0, 0), spread)
        planes[..., plane] = smooth * max(1, 2 * spread) ** rng.uniform(0.5, 1)
    return image + planes @ np.linalg.inv(OPPONENT).T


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
