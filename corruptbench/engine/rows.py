"""A row bound to its data: which test images it covers, and where its pixels come from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.corruptions.drawing import Draw
from corruptbench.datasets.base import Dataset, pixels_key
from corruptbench.datasets.stored import StoredImages
from corruptbench.engine import pieces
from corruptbench.engine.pieces import ChunkSource, Drawn, ToDraw, ToRead, is_drawn_whole
from corruptbench.images import Array, Images, chunks
from corruptbench.keys.fingerprint import code_of, key_of, rng_for
from corruptbench.store.cache import Entry

ReadBlock: TypeAlias = Callable[[Entry], Damaged]

_SHOWN_IMAGES = 10


@dataclass(frozen=True, eq=False)
class BoundRow:
    """`rows` are numbers within this row, ascending. `number` counts its draws from 0."""

    data: Dataset

    @cached_property
    def positions(self) -> Array:
        return np.arange(len(self.data.test))

    @property
    def clean(self) -> Images:
        return self.data.test

    @cached_property
    def chunks(self) -> list[Array]:
        return list(chunks(self.clean.pixels.shape))

    @cached_property
    def shown(self) -> Array:
        """The images whose restorations are kept: one from each of the first classes."""
        labels = self.clean.labels
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)[:_SHOWN_IMAGES]]
        # From all along the classes, so that faces come in several poses and lights.
        return np.array([rows[len(rows) * i // len(members)] for i, rows in enumerate(members)])

    @cached_property
    def recipe(self) -> str:
        """A digest of the row's images and settings. Unlike `key`, it outlasts the code."""
        test = self.data.test
        return rng_for(test.digest, test.scale, self._damage()).bytes(16).hex()

    def _damage(self) -> object:
        raise NotImplementedError

    def key(self, number: int) -> str:
        raise NotImplementedError

    def blocks(self, number: int) -> dict[Entry, Array]:
        """The cache entries that hold the row's pixels, if any do, each with its rows."""
        return {}

    def piece(self, number: int, rows: Array, read_block: ReadBlock) -> ChunkSource:
        """`rows` lie within one of `chunks`."""
        raise NotImplementedError

    def read(self, number: int, rows: Array, read_block: ReadBlock) -> Damaged:
        """Any few images, in the order asked for."""
        wanted, order = np.unique(rows, return_inverse=True)
        within = np.split(wanted, np.searchsorted(wanted, [chunk[0] for chunk in self.chunks]))
        found = [self.piece(number, some, read_block).read() for some in within if len(some)]
        return Damaged._make(np.concatenate(field)[order] for field in zip(*found, strict=True))


@dataclass(frozen=True, eq=False)
class GeneratedRow(BoundRow):
    corruption: Corruption
    seed: int

    def _damage(self) -> object:
        return self.corruption, self.corruption.random and self.seed

    def key(self, number: int) -> str:
        return key_of(self._key, number)

    def blocks(self, number: int) -> dict[Entry, Array]:
        """Drawing is cheaper than reading, so only what a chunk cannot draw again is kept."""
        if self._is_drawn_whole:
            blocks = [self.positions]
        else:
            blocks = [] if self.corruption.reproducible else self.chunks
        key = self.key(number)
        return {Entry("corrupted", key_of(key, int(rows[0]), len(rows))): rows for rows in blocks}

    def to_draw(self, number: int, rows: Array) -> ToDraw:
        draw, seeded_as = Draw(self.seed, "test", number), self.data.test_positions[rows]
        return ToDraw(self.clean.take(rows), rows, self.corruption, draw, seeded_as)

    def piece(self, number: int, rows: Array, read_block: ReadBlock) -> ChunkSource:
        if self.corruption.by_image and self.corruption.reproducible:
            return self.to_draw(number, rows)
        if not self._is_drawn_whole and self.corruption.reproducible:
            block = self.chunks[rows[0] // len(self.chunks[0])]
            if len(rows) == len(block):
                return self.to_draw(number, rows)
            images, mask = self.to_draw(number, block).read()
        else:
            entry, block = next(b for b in self._blocks(number) if b[1][-1] >= rows[0])
            images, mask = read_block(entry)
        inside = rows - block[0]
        return Drawn(self.clean.take(rows), rows, Damaged(images[inside], mask[inside]))

    @cached_property
    def _blocks(self) -> Callable[[int], list[tuple[Entry, Array]]]:
        return cache(lambda number: list(self.blocks(number).items()))

    @cached_property
    def _key(self) -> str:
        return key_of(code_of(pieces.__name__), self.data.test_key, self.corruption, self.seed)

    @property
    def _is_drawn_whole(self) -> bool:
        return is_drawn_whole(self.corruption, self.clean.pixels.shape)


@dataclass(frozen=True, eq=False)
class RowOnDisk(BoundRow):
    stored: StoredImages

    @cached_property
    def positions(self) -> Array:
        return self.stored.positions

    @cached_property
    def clean(self) -> Images:
        test = self.data.test
        return test if len(self.positions) == len(test) else test.take(self.positions)

    def _damage(self) -> object:
        return self.stored.images.digest, self.stored.images.scale

    def key(self, number: int) -> str:
        return self._key

    def piece(self, number: int, rows: Array, read_block: ReadBlock) -> ChunkSource:
        images, positions, masks, _ = self.stored
        return ToRead(
            self.clean.take(rows), positions[rows], images.take(rows), masks and masks.take(rows)
        )

    @cached_property
    def _key(self) -> str:
        images, positions, masks, _ = self.stored
        content = pixels_key(images), images.scale, positions, masks and masks.digest()
        return key_of(code_of(pieces.__name__), self.data.test_key, content)
