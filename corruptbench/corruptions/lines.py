"""Thin damage: stripes, dead sensor rows and pen strokes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge
from scipy.ndimage import maximum_filter

from corruptbench.corruptions.base import Corruption, Damaged, overwrite, paint, random_greys
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.settings import Fraction, Natural

_PIXELS_PER_PEN_WIDTH = 16


@dataclass(frozen=True)
class Stripes(Corruption):
    """Parallel stripes `period` pixels apart over `cover` of the area: random angle and grey."""

    cover: Fraction = 0.25
    period: Annotated[float, Ge(2)] = 6.0

    rng_name = "stripes"
    family = "lines"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        height, width = images.shape[1:3]
        half_turns, phase = rng.uniform(1, 1), rng.uniform(1, 1)
        rows, columns = np.indices((height, width), dtype=np.float32, sparse=True)
        across = rows * np.cos(np.pi * half_turns) + columns * np.sin(np.pi * half_turns)
        # Shifted to be positive: a tiny negative number modulo 1 rounds up to 1.
        within_period = ((across + height) / self.period + phase) % 1
        return overwrite(images, within_period < self.cover, random_greys(rng))


@dataclass(frozen=True)
class DeadRows(Corruption):
    """Each row, with probability `rate`, sticks at black or white at even odds."""

    rate: Fraction = 0.25

    rng_name = "dead-rows"
    family = "lines"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        draw = rng.uniform(images.shape[1], 1)
        values = np.where(draw < self.rate / 2, np.float32(BLACK), np.float32(WHITE))
        return overwrite(images, draw < self.rate, values)


@dataclass(frozen=True)
class Scribbles(Corruption):
    """`strokes` random curves, each black or white, a sixteenth of the shorter side thick."""

    strokes: Natural = 3

    rng_name = "scribbles"
    family = "lines"

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        pen = max(round(min(images.shape[1:3]) / _PIXELS_PER_PEN_WIDTH), 1)
        inked = np.zeros(images.shape[:3], dtype=bool)
        for _ in range(self.strokes):
            stroke = maximum_filter(_curves(images, rng), (1, pen, pen), mode="constant")
            ink = rng.choice(np.array([BLACK, WHITE], np.float32))
            images = paint(images, stroke, ink)
            inked |= stroke
        return overwrite(images, inked, images)


def _curves(images: Array, rng: ImageRng) -> Array:
    """One cubic Bézier curve an image, Σ_k C(3, k) tᵏ (1 − t)³⁻ᵏ p_k, with uniform points p_k."""
    count, height, width = images.shape[:3]
    # The curve's speed is at most three image sides, so these steps leave no gap.
    t = np.linspace(0, 1, 3 * max(height, width))[:, None]
    k = np.arange(4)
    weights = np.array([1, 3, 3, 1]) * t**k * (1 - t) ** (3 - k)
    points = rng.uniform(4, 2) * [height - 1, width - 1]
    path = np.rint(weights @ points).astype(np.intp)
    drawn = np.zeros(images.shape[:3], dtype=bool)
    drawn[np.arange(count)[:, None], path[..., 0], path[..., 1]] = True
    return drawn
