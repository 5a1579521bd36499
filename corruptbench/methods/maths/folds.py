"""Held-out parts of the training images, on which unstated settings are chosen.

An image and its damaged copies share an origin (`TrainingSet.origins`) and stay on one side of
every split: a method that is tested on a copy of what it learned is rewarded for memorising.
"""

import numpy as np

from corruptbench.images import Array


def numbered(origins: Array | None, count: int) -> Array:
    """The origins of `count` images as 0, 1, 2... in order of first appearance."""
    if origins is None:
        return np.arange(count)
    _, first, inverse = np.unique(origins, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def stratified_folds(labels: Array, count: int, origins: Array | None) -> list[Array]:
    """Masks of held-out images: fold f takes every `count`-th origin of each class, from its f-th.

    Where every class was photographed under the same series of conditions, a fold is a whole
    condition (for PIE, a flash). A class's only origin is never held out; empty folds are dropped.
    """
    origins = numbered(origins, len(labels))
    position = np.full(len(labels), -1)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        turns = numbered(origins[members], len(members))
        if turns.any():
            position[members] = turns % count
    return [position == fold for fold in range(position.max() + 1)]
