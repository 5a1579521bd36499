"""Filling in hidden pixels from the finest scale at which they have trusted neighbours."""

import cv2
import numpy as np

from corruptbench.images import Array

THRESHOLD = 0.4  # of the probability. Under a half, since a pixel that is missed stains the fill
MULTIPLE = 16  # a region that starts at a multiple of this is filled as the whole image is
REACH = 80  # pixels

_HALVINGS = 4
_SMOOTHINGS = 3
_FAINT = 1e-4  # a hidden pixel's weight: where nothing near is trusted, its colour stays
_COARSER = 0.02  # the weight of the next level's estimate


def filled(images: Array, hidden: Array) -> Array:
    """(n, height, width, channels) images, with new values where `hidden`, (n, height, width)."""
    found = np.array(images, np.float32, order="C")
    for number in np.flatnonzero(hidden.any(axis=(1, 2))):
        image, mask = found[number], hidden[number, ..., None]
        weights = np.where(mask, np.float32(_FAINT), np.float32(1))
        guess = _estimate(np.dstack([image * weights, weights]), _HALVINGS)
        for _ in range(_SMOOTHINGS):
            np.copyto(image, guess, where=mask)
            guess = cv2.GaussianBlur(image, (3, 3), 0).reshape(image.shape)
        np.copyto(image, guess, where=mask)
    return found


def _estimate(weighted: Array, halvings: int) -> Array:
    """Push and pull (Gortler et al., 1996). The last channel holds the weights."""
    near = cv2.GaussianBlur(weighted, (3, 3), 0)
    sums, weights = near[..., :-1], near[..., -1:]
    if not halvings:
        return sums / weights
    coarser = _estimate(cv2.pyrDown(weighted), halvings - 1)
    enlarged = cv2.pyrUp(coarser, dstsize=sums.shape[1::-1]).reshape(sums.shape)
    return (sums + _COARSER * enlarged) / (weights + _COARSER)
