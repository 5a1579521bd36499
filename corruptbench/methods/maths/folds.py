"""Held-out parts of the training images, on which unstated settings are chosen."""

import numpy as np

from corruptbench.images import Array


def stratified_folds(labels: Array, count: int) -> list[Array]:
    """Masks of held-out images: fold f takes every `count`-th image of each class, from its f-th.

    Where every class was photographed under the same series of conditions, a fold is a whole
    condition (for PIE, a flash). A class's only image is never held out; empty folds are dropped.
    """
    position = np.full(len(labels), -1)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        if len(members) > 1:
            position[members] = np.arange(len(members)) % count
    return [position == fold for fold in range(position.max() + 1)]
