"""The protocol: a column states its input, may be fitted, is opened once, and answers chunks."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from corruptbench.columns.adaptation.base import Adaptation
from corruptbench.columns.input import Input
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch, RemoteFile
from corruptbench.io.image_hashes import NO_HASHES
from corruptbench.methods.part import Part

NO_CLASS = -1  # the label of an answer, such as a network's, that the data set does not have


class Chunk(NamedTuple):
    """Some images of one row."""

    images: Array  # (n, height, width, channels) float32, black at -1 and white at 1
    groups: Array
    positions: Array  # (n,) in the test set

    @classmethod
    def of(cls, images: Array) -> "Chunk":
        """Images that belong to no data set."""
        return cls(images, np.zeros(len(images), dtype=int), np.arange(len(images)))


class Answer(NamedTuple):
    labels: Array  # (n,) indices into the classes, or `NO_CLASS`
    # (n,) the probability left for the other classes, which still ranks images where the
    # label's own rounds to 1. None from a column that gives labels only.
    error_probability: Array | None = None
    restored: Array | None = None  # shaped as the chunk's images
    corruption: Array | None = None  # (n, height, width), higher = more likely damaged
    converged: Array | None = None  # (n,) from a method that iterates on each image
    familiarity: Array | None = None  # (n,) from 0 to 1, higher = more like a trained class

    @classmethod
    def of(cls, probabilities: Array) -> "Answer":
        if not np.isfinite(probabilities).all():
            raise FloatingPointError("the method gave probabilities that are not finite")
        labels = probabilities.argmax(axis=1)
        others = np.arange(probabilities.shape[1]) != labels[:, None]
        return cls(labels, (probabilities * others).sum(axis=1))


class Traits(NamedTuple):
    """What a column needs, and what it was told."""

    takes_nan: bool = False
    needs_groups: bool = False  # it is told each test image's group, which the table then says
    anticipates: frozenset[str] = frozenset()  # the kinds of corruption that training imitates
    imitates: frozenset[str] = frozenset()  # and the whole families
    takes_any_size: bool = False  # and trains on a `LazyTrainingSet`
    augment_copies: int = 1  # how many damaged copies of each image it would like from `augment`
    can_be_saved: bool = False
    damage_is_probability: bool = False  # or else its map of the damage holds sizes of change
    caches_parts: bool = True  # false if they are pickles, which the cache never holds
    # Of one that was trained elsewhere: whether on damaged images, and their hashes if known.
    was_augmented: bool = False
    trained_on: Array = NO_HASHES


class Learned(NamedTuple):
    """What the report says of a column's training."""

    notes: list[str]  # sentences for under the table
    chosen: dict[str, Any]  # the value of each setting that was left to `auto`
    pictures: dict[str, Array]  # by title, each (rows, classes, height, width)


class Model:
    """An opened column. A worker keeps it for as long as it is given that column's chunks."""

    is_timed: ClassVar[bool] = True
    device: str | None = None  # where a network runs
    restores: bool = False  # whether it is sure to give restored images
    can_reject: bool = False  # whether its probability falls on noise and blanks

    def started(self, seed: int) -> "Model":
        """The model for one episode. One that adapts gives a copy, and stays as it is itself."""
        return self

    def label(self, chunk: Chunk) -> Answer:
        """All that it takes to go from pixels to labels. This call alone is timed."""
        raise NotImplementedError

    def complete(self, chunk: Chunk, answer: Answer) -> Answer:
        """Add what costs more than the labels do, such as a repair."""
        return answer

    def find_fault(self, images: Array, truth: Array) -> str | None:
        """From its answers on clean images: a setting that is plainly wrong, and its remedy."""
        return None

    def learned(self, rng: np.random.Generator) -> Learned:
        return Learned([], {}, {})


class ColumnKind:
    """A subclass is a frozen dataclass of settings. The fields that compare make its cache key."""

    remote_files: ClassVar[tuple[RemoteFile, ...]] = ()
    is_checked: ClassVar[bool] = False  # true if its cells count only once `find_fault` finds none
    can_adapt: ClassVar[bool] = False
    travels: bool = True  # false if it cannot be copied to a worker, so that the driver runs it

    @property
    def settings(self) -> Any:
        """The dataclass that holds what the config said."""
        return self

    @property
    def traits(self) -> Traits:
        return Traits()

    def stated_input(self, data: Domain) -> Input:
        """The size and channels that it takes, unless the config states others."""
        return Input()

    def prepare(self, domain: Domain, fetch: Fetch) -> "ColumnKind":
        """A copy with its files read, to be sent to a worker. Refuses what plainly cannot work.

        Here and in `open`, `domain` describes the images as the column's input gives them.
        """
        return self

    def adapted(self, adaptation: Adaptation) -> "ColumnKind":
        """Of a prepared kind that `can_adapt`."""
        raise NotImplementedError

    def for_row(
        self, label: str, draw: int, positions: Array, available: Array, recipe: str
    ) -> "ColumnKind":
        """The column as it answers a row's draw. Only imported predictions differ by row.

        It is asked about `positions`, which under a budget are some of the row's `available`.
        """
        return self

    def parts(self) -> dict[str, Part]:
        """What to learn from the training images: nothing, for a frozen network."""
        return {}

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        raise NotImplementedError
