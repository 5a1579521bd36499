"""Which images `test_limit` and `train_limit` keep."""

import numpy as np

from corruptbench.images import Array, Images


def first_images(images: Images, limit: int | None) -> Array:
    """The first `limit` images; or, in a set sorted by class, the first of each class."""
    if limit is None:
        return np.arange(len(images))
    labels, groups = images.labels, images.groups
    is_sorted = np.count_nonzero(np.diff(labels)) + 1 == len(np.unique(labels))
    if not is_sorted:
        return np.arange(min(limit, len(images)))
    turns = np.lexsort((groups, _rank_among_equals(labels * (groups.max() + 1) + groups)))
    # Ranked again by class alone, so that a class with few groups gets its equal share.
    order = turns[np.lexsort((turns, _rank_among_equals(labels[turns])))]
    return np.sort(order[:limit])


def _rank_among_equals(values: Array) -> Array:
    """How many equal values come before each."""
    order = np.argsort(values, kind="stable")
    ranks = np.empty(len(values), dtype=int)
    ranks[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return ranks
