"""The images that a method learns from: whole and in memory, or lazy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from corruptbench.images import Array, flatten


class LazyTrainingSet(NamedTuple):
    """For a method that reads its images a few at a time, and takes them at any size."""

    read: Callable[[Array], list[Array]]  # from indices to (height, width, channels) floats
    labels: Array
    origins: Array  # equal for an image and its damaged copies


@dataclass(frozen=True, eq=False)
class TrainingSet:
    # Floats, black at -1 and white at 1: (n, height, width), or (n, height, width, channels)
    # for a method that takes colour.
    images: Array
    labels: Array  # (n,) indices into `classes`
    classes: Array  # the labels as the user spells them
    groups: Array  # (n,) indices from 0, such as a face's pose; all 0 where there are none
    # (n,) equal for an image and its damaged copies, which a split must keep on one side.
    # None where there are no copies.
    origins: Array | None = None

    def __len__(self) -> int:
        return len(self.images)

    @property
    def shape(self) -> tuple[int, int]:
        return self.images.shape[1], self.images.shape[2]

    @property
    def flat(self) -> Array:
        return flatten(self.images)

    def take(self, rows: Array | slice) -> "TrainingSet":
        origins = None if self.origins is None else self.origins[rows]
        return TrainingSet(
            self.images[rows], self.labels[rows], self.classes, self.groups[rows], origins
        )

    def by_group(self) -> list["TrainingSet"]:
        return [self.take(self.groups == group) for group in range(self.groups.max() + 1)]
