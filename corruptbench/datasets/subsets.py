"""Choosing images: those that a limit keeps, and those that a split holds out."""

from collections import defaultdict

import numpy as np

from corruptbench.images import Array, Images
from corruptbench.keys.fingerprint import rng_for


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


def held_out(labels: Array, groups: Array, share: float, seed: int) -> Array:
    """True for the test images. A class of two or more is on both sides; a lone image trains."""
    strata = defaultdict(list)
    for row, stratum in enumerate(zip(labels.tolist(), groups.tolist(), strict=True)):
        strata[stratum].append(row)
    is_test = np.zeros(len(labels), dtype=bool)
    for stratum, indices in strata.items():
        count = min(max(round(share * len(indices)), 1), len(indices) - 1)
        # A stream of its own, so that adding to one class leaves the others' split alone.
        is_test[rng_for(seed, "split", stratum).permutation(indices)[:count]] = True
    return is_test
