"""A row bound to its data: which test images it covers, and where its pixels come from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.corruptions.drawing import Draw
from corruptbench.datasets.base import Dataset, pixels_key
from corruptbench.datasets.stored import StoredImages
from corruptbench.engine.pieces import ChunkSource, ToDraw, ToRead
from corruptbench.images import Array, Images, chunks
from corruptbench.keys.fingerprint import code_of, key_of, rng_for

_SHOWN_IMAGES = 10


@dataclass(frozen=True, eq=False)
class BoundRow:
    """`indices` count the images that the row covers, and `number` its draws, both from 0."""

    data: Dataset
    positions: Array  # in the test set, ascending. Fewer of them give the same pixels for those

    @property
    def available(self) -> Array:
        """The positions that it has without a budget."""
        return np.arange(len(self.data.test))

    @cached_property
    def clean(self) -> Images:
        test = self.data.test
        return test if len(self.positions) == len(test) else test.take(self.positions)

    @cached_property
    def chunks(self) -> list[Array]:
        return list(chunks(self.clean.pixels.shape))

    @cached_property
    def shown(self) -> Array:
        """The images whose restorations are kept: one from each of the first classes."""
        labels = self.clean.labels
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)[:_SHOWN_IMAGES]]
        # From all along the classes, so that faces come in several poses and lights.
        return np.array([own[len(own) * i // len(members)] for i, own in enumerate(members)])

    @cached_property
    def recipe(self) -> str:
        """A digest of the row's images and settings. Unlike `key`, it outlasts the code."""
        test = self.data.test
        return rng_for(test.digest, test.scale, self._damage()).bytes(16).hex()

    def _damage(self) -> object:
        raise NotImplementedError

    def key(self, number: int) -> str:
        return key_of(code_of(ToDraw, ToRead), self.data.test_key, self._key, number)

    def source(self, number: int, indices: Array) -> ChunkSource:
        """`indices` are any that fit in memory, ascending."""
        raise NotImplementedError

    def read(self, number: int, indices: Array) -> Damaged:
        """Any few images, in the order asked for."""
        wanted, order = np.unique(indices, return_inverse=True)
        images, mask = self.source(number, wanted).read()
        return Damaged(images[order], mask[order])

    @cached_property
    def _key(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class GeneratedRow(BoundRow):
    corruption: Corruption
    seed: int

    def source(self, number: int, indices: Array) -> ChunkSource:
        corruption, whole = self.corruption, self.data.whole_test
        draw, positions = Draw(self.seed, "test", number), self.positions[indices]
        in_whole, donors = self.data.test_positions[positions], None
        if corruption.donors:
            picked = corruption.pick_donors(draw.rng_for(corruption), in_whole, len(whole))
            distinct, order = np.unique(picked, return_inverse=True)
            donors = whole.take(distinct), order.reshape(picked.shape)
        return ToDraw(self.clean.take(indices), positions, corruption, draw, in_whole, donors)

    def _damage(self) -> object:
        return self.corruption, self.corruption.random and self.seed

    @cached_property
    def _key(self) -> str:
        donors = pixels_key(self.data.whole_test) if self.corruption.donors else None
        return key_of(self.positions, self.corruption, self.seed, donors)


@dataclass(frozen=True, eq=False)
class RowOnDisk(BoundRow):
    stored: StoredImages

    @property
    def available(self) -> Array:
        return self.stored.positions

    def source(self, number: int, indices: Array) -> ChunkSource:
        images, held, masks, _ = self.stored
        positions = self.positions[indices]
        at = np.searchsorted(held, positions)
        return ToRead(
            self.clean.take(indices), positions, images.take(at), masks and masks.take(at)
        )

    def _damage(self) -> object:
        return self.stored.images.digest, self.stored.images.scale

    @cached_property
    def _key(self) -> str:
        images, held, masks, _ = self.stored
        content = pixels_key(images), images.scale, held, masks and masks.digest()
        return key_of(self.positions, content)
