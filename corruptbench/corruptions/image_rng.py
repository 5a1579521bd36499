"""Random numbers for a batch, in which each image's depend only on its position in its set."""

import math
from dataclasses import dataclass

import numpy as np

from corruptbench.images import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class ImageRng:
    """Each method takes one number from `shared`, however many images there are.

    Arrays have the images along their first axis.
    """

    shared: np.random.Generator
    positions: Array
    donors: Array | None = None  # (n, donors, height, width, channels): see `Corruption.donors`

    def key(self) -> int:
        """A seed that is the same for all images."""
        return int(self.shared.bit_generator.random_raw())

    def seeds(self) -> list[int]:
        """A seed for each image."""
        key = self.key()
        return [position << 64 | key for position in self.positions.tolist()]

    def uniform(self, *shape: int) -> Array:
        """float32 in [0, 1), from a SplitMix64 stream for each image.

        Seeding a NumPy generator for each would take ten times as long as damaging a small image.
        """
        count = math.prod(shape)
        starts = _mix(np.uint64(self.key()) + _GOLDEN * self.positions.astype(np.uint64))
        words = _mix(starts[:, None] + _GOLDEN * np.arange((count + 1) // 2, dtype=np.uint64))
        top_bits = words.view(np.uint32)[:, :count] >> 8
        return top_bits.astype(np.float32).reshape(len(starts), *shape) * np.float32(2**-24)

    def integers(self, high: int | Array, *shape: int) -> Array:
        """From 0 to `high` - 1."""
        return (self.uniform(*shape).astype(np.float64) * high).astype(np.intp)

    def choice(self, options: Array) -> Array:
        return options[self.integers(len(options))]

    def normal(self, *shape: int) -> Array:
        """Standard normal float32, by Box and Muller's transform."""
        radius = np.sqrt(-2 * np.log(1 - self.uniform(*shape)))
        return radius * np.cos(2 * np.pi * self.uniform(*shape))


def _mix(words: Array) -> Array:
    """SplitMix64's output function, in place."""
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        words ^= words >> shift
        words *= np.uint64(factor)
    words ^= words >> 31
    return words
