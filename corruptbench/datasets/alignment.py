"""Cropping a face by its eyes and mouth."""

import math

import numpy as np
from scipy.ndimage import map_coordinates

from corruptbench.images import Array

SHAPE = (40, 32)
# (x, y) in the crop. Each lies in the band that block occlusion covers for it.
EYES, MOUTH = 15.5 + 9j, 15.5 + 32j
_MOST_SAMPLES = 16


def aligned(pixels: Array, eyes: Array, mouth: Array) -> Array:
    """Turn, scale and shift, so that the eyes' midpoint lands on `EYES` and the mouth on `MOUTH`.

    With points as complex numbers x + iy, the crop's z shows eyes + s·(z − EYES), where
    s = (mouth − eyes) / (MOUTH − EYES). The distance between the eyes is not used, because it
    vanishes in profile. Each pixel averages a grid of samples, so that shrinking does not alias.
    """
    step = (complex(*mouth) - complex(*eyes)) / (MOUTH - EYES)
    samples = min(math.ceil(abs(step) - 1e-9), _MOST_SAMPLES)
    y, x = ((np.arange(size * samples) + 0.5) / samples - 0.5 for size in SHAPE)
    source = complex(*eyes) + step * (x + 1j * y[:, None] - EYES)
    fine = map_coordinates(pixels, [source.imag, source.real], order=1, mode="nearest")
    return fine.reshape(SHAPE[0], samples, SHAPE[1], samples).mean(axis=(1, 3))
