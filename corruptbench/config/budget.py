"""Spreading a `budget` over the rows, so that each takes other test images than the rest.

Most of a mean's error comes from which images were picked. Rows that share their images share
that error, and rows that do not average it out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.fingerprint import rng_for
from corruptbench.settings import SettingError

_FEWEST_IMAGES = 2  # a row's variance needs two
_DAMAGED_FOR_EACH_CLEAN = 3
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Sample(NamedTuple):
    """A row's share of the test images, which lie shuffled in a ring with evenly spaced starts.

    It takes `size` images from each of its `starts`, so a larger budget extends a smaller one.
    """

    starts: tuple[int, ...]
    starts_in_all: int
    size: int

    def choose(self, ring: Array) -> Array:
        """Its images, ascending."""
        firsts = np.array(self.starts)[:, None] * len(ring) // self.starts_in_all
        return np.unique(ring[(firsts + np.arange(min(self.size, len(ring)))) % len(ring)])


def spread(budget: int, draws: Sequence[int]) -> tuple[Sample, list[Sample]]:
    """The clean row's sample, and one for each damaged row, which is drawn so many times."""
    count, size = max(len(draws), 1), budget // max(sum(draws), 1)
    if size < _FEWEST_IMAGES:
        raise SettingError(
            ("budget",),
            f"{budget:,} images are too few for {count:,} damaged rows; give at least "
            f"{_FEWEST_IMAGES * max(sum(draws), 1):,}, or choose fewer rows",
        )
    # Neighbouring rows start far apart, so an image that must recur meets other corruptions.
    starts = np.argsort(np.argsort(np.arange(len(draws)) * _GOLDEN_RATIO % 1)).tolist()
    # The clean images are the first of every row's, which pairs them for the drop.
    clean = Sample(tuple(range(count)), count, -(-size // min(count, _DAMAGED_FOR_EACH_CLEAN)))
    return clean, [Sample((start,), count, size) for start in starts]


def ring_of(labels: Array, seed: int) -> Array:
    """A random order of images in which every stretch holds the classes as the whole does."""
    rng, places = rng_for(seed, "budget"), np.empty(len(labels))
    for members in np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1]):
        places[members] = (rng.permutation(len(members)) + rng.random(len(members))) / len(members)
    return np.argsort(places)
