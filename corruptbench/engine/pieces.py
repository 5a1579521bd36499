"""One chunk of one row, as it travels: a worker reads or draws the pixels itself."""

from dataclasses import dataclass, replace

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.images import Array, Images, InMemory, Pixels

_MOST_VALUES_DRAWN_AT_ONCE = 500_000_000


def is_drawn_whole(corruption: Corruption, shape: tuple[int, ...]) -> bool:
    """A kind with one stream runs it over the whole of a grey set: its pixels depend on it."""
    fits = shape[3] == 1 and np.prod(shape) <= _MOST_VALUES_DRAWN_AT_ONCE
    return bool(fits) and not corruption.by_image


@dataclass(frozen=True, eq=False)
class ChunkSource:
    clean: Images
    positions: Array  # in the test set

    def read(self) -> Damaged:
        raise NotImplementedError

    def loaded(self) -> "ChunkSource":
        """The same piece, for a worker that cannot reach the files."""
        return replace(self, clean=self.clean.loaded())


@dataclass(frozen=True, eq=False)
class ToDraw(ChunkSource):
    corruption: Corruption
    draw: Draw
    seeded_as: Array  # the positions in the whole test set, so that `test_limit` changes no pixel

    def read(self) -> Damaged:
        return damage(self.corruption, self.clean.read(), self.seeded_as, self.draw)


@dataclass(frozen=True, eq=False)
class Drawn(ChunkSource):
    damaged: Damaged

    def read(self) -> Damaged:
        return self.damaged


@dataclass(frozen=True, eq=False)
class ToRead(ChunkSource):
    stored: Images
    masks: Pixels | None

    def read(self) -> Damaged:
        images = self.stored.read()
        if self.masks is None:
            return Damaged(images, np.ones(images.shape[:3], dtype=bool))
        return Damaged(images, self.masks.read().max(axis=3) != 0)

    def loaded(self) -> ChunkSource:
        masks = self.masks and InMemory(self.masks.read())
        return ToRead(self.clean.loaded(), self.positions, self.stored.loaded(), masks)
