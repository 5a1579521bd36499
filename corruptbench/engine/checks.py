"""The clean images that a frozen network is tried on, whichever rows the table has."""

import math

import numpy as np

from corruptbench.images import Images

_IMAGES, _LARGE_IMAGES, _LARGE = 256, 96, 64 * 64 * 3
_FEWEST_A_CLASS = 4  # to tell a class that has moved from one that is hard


def check_sample(test: Images) -> Images:
    """Equally many from each class, or from some of the classes if they are many."""
    size = _LARGE_IMAGES if math.prod(test.shape) > _LARGE else _IMAGES
    rng, chosen = np.random.default_rng(0), list[int]()
    classes = rng.permutation(np.unique(test.labels))
    share = max(_FEWEST_A_CLASS, size // len(classes))
    for label in classes:
        if len(chosen) < size:
            chosen += rng.permutation(np.flatnonzero(test.labels == label))[:share].tolist()
    return test.take(np.sort(chosen))
