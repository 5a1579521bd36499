"""Every cache entry that a config needs, by key. Labels, titles and order enter no key."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corruptbench.config.schema import Column, Config, Row
from corruptbench.datasets.base import Dataset
from corruptbench.fingerprint import code_of, key_of
from corruptbench.images import Array
from corruptbench.methods.base import ImageClassifier
from corruptbench.methods.part import Part
from corruptbench.pipeline import work
from corruptbench.store.cache import Entry

CHUNK_IMAGES = 512
_SHOWN_IMAGES = 10


@dataclass(frozen=True, eq=False)
class Plan:
    config: Config
    data: Dataset

    def draws(self) -> list[tuple[Row, int]]:
        config = self.config
        return [(row, repeat) for row in config.rows for repeat in range(config.draws(row))]

    def corrupted(self, row: Row, repeat: int) -> Entry:
        return Entry("corrupted", self._key(self.data.test_key, row.corruption, repeat))

    def part(self, column: Column, part: Part) -> Entry:
        return Entry("parts", self._key(self.data.train_key, column.augment, part))

    def parts(self, column: Column) -> dict[str, Entry]:
        return {name: self.part(column, part) for name, part in column.method.parts().items()}

    def model_key(self, column: Column) -> str:
        return self._key(self.parts(column), column.method)

    def chunks(self, column: Column, row: Row, repeat: int) -> dict[Entry, slice]:
        cell = self._key(self.model_key(column), self.corrupted(row, repeat), self.shown)
        starts = range(0, len(self.data.test), CHUNK_IMAGES)
        return {
            Entry("predictions", key_of(cell, start, CHUNK_IMAGES)): slice(
                start, start + CHUNK_IMAGES
            )
            for start in starts
        }

    def pictures(self, column: Column) -> Entry | None:
        """Where the column's pictures of its classes go, if it draws any."""
        plain = ImageClassifier.class_pictures
        if getattr(type(column.method), "class_pictures", plain) is plain:
            return None
        return Entry("predictions", key_of(self.model_key(column), "pictures"))

    def entries(self) -> set[Entry]:
        entries = {self.corrupted(*draw) for draw in self.draws()}
        for column in self.config.columns:
            entries.update(self.parts(column).values(), filter(None, [self.pictures(column)]))
            entries.update(*(self.chunks(column, *draw) for draw in self.draws()))
        return entries

    @cached_property
    def shown(self) -> Array:
        """The test images whose restorations are kept: one from each of the first classes."""
        labels = self.data.test.labels
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)[:_SHOWN_IMAGES]]
        # From all along the classes, so that faces come in several poses and lights.
        return np.array([rows[len(rows) * i // len(members)] for i, rows in enumerate(members)])

    def _key(self, *inputs: object) -> str:
        return key_of(code_of(work.__name__), self.config.seed, *inputs)
