"""Where an episode's pixels come from. It is sent to a worker, which reads or draws them itself."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.images import Array, Images, InMemory, Pixels


@dataclass(frozen=True, eq=False)
class ChunkSource:
    clean: Images
    positions: Array  # in the test set

    def read(self) -> Damaged:
        raise NotImplementedError

    def loaded(self) -> "ChunkSource":
        """The same chunk, for a worker that cannot reach the files."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class ToDraw(ChunkSource):
    corruption: Corruption
    draw: Draw
    seed_positions: Array  # in the whole test set, so that `test_limit` changes no pixel
    donors: tuple[Images, Array] | None  # with (n, donors) indices into them

    def read(self) -> Damaged:
        donors = self.donors[0].read()[self.donors[1]] if self.donors else None
        return damage(self.corruption, self.clean.read(), self.seed_positions, self.draw, donors)

    def loaded(self) -> ChunkSource:
        donors = self.donors and (self.donors[0].loaded(), self.donors[1])
        return replace(self, clean=self.clean.loaded(), donors=donors)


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


class Stretch(NamedTuple):
    """As many of an episode's images as are in memory at once."""

    sources: list[ChunkSource]
    shown: list[Array]  # for each, true where a restoration is kept, whatever the outcome
    places: Array  # among the episode's answers, in the order given. Sorted, they are the sources'


class Script(NamedTuple):
    """An episode, as a worker gets it."""

    stretches: list[Stretch]
    batch: int | None = None  # None for a frozen column, which may take any
    resets_each_batch: bool = False
    seed: int = 0

    def loaded(self) -> "Script":
        stretches = [s._replace(sources=[c.loaded() for c in s.sources]) for s in self.stretches]
        return self._replace(stretches=stretches)
