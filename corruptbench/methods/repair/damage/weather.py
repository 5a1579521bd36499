"""What lies between the scene and the lens: haze, a film, particles, and the wrong light."""

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.damage.fields import (
    convolved,
    field,
    log_uniform,
    path_kernel,
    tint,
)


def haze(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Part of the light is replaced by a smooth veil, uneven in brightness or in thickness."""
    height, width, channels = image.shape
    # Cut from a larger field, so that opposite edges differ.
    cloud = field((height * 2, width * 2, 1), rng, rng.uniform(1.4, 2.8))[:height, :width]
    thickness, colour = rng.uniform(0.1, 0.8), tint(channels, rng, 0.04)
    if rng.random() < 0.7:
        veil = (rng.uniform(0.35, 0.7) + rng.uniform(0.1, 0.3) * cloud).clip(0, 1)
        return image + thickness * (colour * veil - image)
    transmission = (1 - thickness) ** np.exp(rng.uniform(0, 0.5) * cloud)
    return transmission * image + (1 - transmission) * colour * rng.uniform(0.6, 1)


def film(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """A bright, textured layer, like ice, dust or a reflection on a window."""
    shape = (*image.shape[:2], 1)
    texture = field(shape, rng, rng.uniform(0.3, 1.6), grain=rng.uniform(0, 0.4) * reach**0.8)
    if rng.random() < 0.4:
        texture = 1.3 - 1.6 * np.abs(texture)  # ridges
    patchiness = np.exp(rng.uniform(0, 0.6) * field(shape, rng, 2))
    layer = rng.uniform(0.3, 0.8) + rng.uniform(0.05, 0.22) * texture * patchiness
    strength = rng.uniform(0.15, 0.55 * reach**0.25)
    added = strength * layer.clip(0, 1) * tint(image.shape[2], rng, 0.12)
    return (1 - strength * rng.random()) * image + added


def particles(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Specks, streaks and blots: the peaks of a random field, perhaps in motion."""
    shape, channels = (*image.shape[:2], 1), image.shape[2]
    peaks = field(shape, rng, 0, grain=log_uniform(rng, 0.15, 1.4) * reach**0.7)
    cover = ((peaks - rng.uniform(0.6, 2.3)) * log_uniform(rng, 1.5, 12)).clip(0, 1)
    if rng.random() < 0.6:
        kernel = path_kernel(rng, rng.uniform(2, 14) * reach**0.7)
        cover = convolved(cover, kernel, rng)[..., None] * rng.uniform(0.6, 1.8)
    elif rng.random() < 0.4:
        colour = rng.random() * tint(channels, rng, 0.35)
        return image + rng.uniform(0.3, 0.8) * cover * (colour - image)
    glare = rng.uniform(0, 0.25 * reach**0.2) * (rng.random() < 0.6)
    lit = image + glare * (1 - rng.random() * image)
    return lit + rng.uniform(0.3, 1) * cover * tint(channels, rng, 0.08)


def exposure(image: Array, rng: np.random.Generator, reach: float) -> Array:
    """Too much or too little light: an offset, a gain or a gamma."""
    offset, gain, gamma = np.eye(3)[rng.integers(3)] * rng.uniform(-0.7, 1)
    return image ** np.exp(-0.9 * gamma) * np.exp(0.8 * gain) + 0.4 * offset
