"""A seeded split that gives every class, in every group, its share of test images."""

from collections import defaultdict

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.fingerprint import rng_for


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
