"""The one protocol: a column may be fitted, is opened once in a worker, and answers chunks."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch, RemoteFile
from corruptbench.methods.part import Part

NO_CLASS = -1  # the label of an answer, such as a network's, that the data set does not have


class Chunk(NamedTuple):
    """Some images of one row."""

    # (n, height, width, channels) float32, black at -1 and white at 1. One channel, whatever
    # the data set has, for a column that does not take colour.
    images: Array
    groups: Array
    positions: Array  # (n,) in the test set


class Answer(NamedTuple):
    labels: Array  # (n,) indices into the classes, or `NO_CLASS`
    # (n,) the probability left for the other classes, which still ranks images where the
    # label's own rounds to 1. None from a column that gives labels only.
    error_probability: Array | None = None
    restored: Array | None = None  # shaped as the chunk's images
    corruption: Array | None = None  # (n, height, width), higher = more likely damaged
    converged: Array | None = None  # (n,) from a method that iterates on each image

    @classmethod
    def of(cls, probabilities: Array) -> "Answer":
        if not np.isfinite(probabilities).all():
            raise FloatingPointError("the method gave probabilities that are not finite")
        labels = probabilities.argmax(axis=1)
        others = np.arange(probabilities.shape[1]) != labels[:, None]
        return cls(labels, (probabilities * others).sum(axis=1))


class Training(NamedTuple):
    notes: list[str]  # sentences for under the table
    chosen: dict[str, Any]  # the value of each setting that was left to `auto`


class Model:
    """An opened column. A worker keeps it for as long as it is given that column's chunks."""

    is_timed: ClassVar[bool] = True
    device: str | None = None  # where a network runs

    def label(self, chunk: Chunk) -> Answer:
        """All that it takes to go from pixels to labels. This call alone is timed."""
        raise NotImplementedError

    def complete(self, chunk: Chunk, answer: Answer) -> Answer:
        """Add what costs more than the labels do, such as a repair."""
        return answer

    def find_fault(self, images: Array, truth: Array) -> str | None:
        """From its answers on clean images: a setting that is plainly wrong, and its remedy."""
        return None

    def class_pictures(self, rng: np.random.Generator) -> dict[str, Array]:
        """Pictures of what was learned, by title, each (rows, classes, height, width)."""
        return {}


class ColumnKind:
    """A subclass is a frozen dataclass of settings. The fields that compare make its cache key."""

    remote_files: ClassVar[tuple[RemoteFile, ...]] = ()

    @property
    def is_checked(self) -> bool:
        """Whether its cells count only if its model's `find_fault` finds none."""
        return False

    @property
    def travels(self) -> bool:
        """False if it cannot be copied to a worker, so that the driver must run it."""
        return True

    @property
    def takes_colour(self) -> bool:
        return True

    @property
    def takes_nan(self) -> bool:
        return False

    @property
    def needs_groups(self) -> bool:
        """Whether it is told each test image's group, which the table then says."""
        return False

    @property
    def draws_classes(self) -> bool:
        return False

    def anticipates(self) -> frozenset[str]:
        """The kinds of corruption that training imitates. Their rows are marked as told."""
        return frozenset()

    def prepare(self, domain: Domain, fetch: Fetch) -> "ColumnKind":
        """A copy that carries its files, ready to travel. Refuses what plainly cannot work."""
        return self

    def for_row(self, label: str, draw: int, positions: Array, recipe: str) -> "ColumnKind":
        """The column as it answers a row's draw. Only imported predictions differ by row."""
        return self

    def parts(self) -> dict[str, Part]:
        """What to learn from the training images: nothing, for a frozen network."""
        return {}

    def describe_training(self, parts: Callable[[], dict[str, Any]]) -> Training:
        """`parts` reads them from the cache, which a column with nothing to say is spared."""
        return Training([], {})

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        raise NotImplementedError
