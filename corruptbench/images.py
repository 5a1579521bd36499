"""The labelled image set that flows through every stage, and the one pixel scale it uses."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

BLACK, WHITE = -1.0, 1.0


class PixelScale(NamedTuple):
    """The user's pixel values that stand for black and for white."""

    low: float
    high: float

    @classmethod
    def of(cls, pixels: Array) -> Self:
        low, high = float(np.nanmin(pixels)), float(np.nanmax(pixels))
        return cls(low, high) if high > low else cls(low - 1.0, high + 1.0)

    def normalise(self, pixels: Array) -> Array:
        """Map to [-1, 1]. Values beyond the scale stay beyond it."""
        return (pixels - (self.high + self.low) / 2) / ((self.high - self.low) / 2)

    def is_foreign(self, pixels: Array) -> bool:
        """Whether `pixels` are plainly on another scale: far outside this, or a sliver of it."""
        values = self.normalise(pixels[~np.isnan(pixels)].astype(float))
        if not values.size:
            return False
        far_outside = np.abs(values) > 3
        return bool(far_outside.mean() > 0.1 or 0 < np.ptp(values) < 0.15)

    def denormalise(self, pixels: Array) -> Array:
        return pixels * ((self.high - self.low) / 2) + (self.high + self.low) / 2


@dataclass(frozen=True, eq=False)
class ImageSet:
    images: Array  # (n, height, width), floats, black at -1 and white at 1
    labels: Array  # (n,) indices into `classes`
    classes: Array  # the labels as the user spells them
    groups: Array  # (n,) indices from 0, such as a face's pose; all 0 where there are none

    def __len__(self) -> int:
        return len(self.images)

    @property
    def shape(self) -> tuple[int, int]:
        return self.images.shape[1], self.images.shape[2]

    @property
    def flat(self) -> Array:
        return flatten(self.images)

    def take(self, rows: Array | slice) -> "ImageSet":
        return ImageSet(self.images[rows], self.labels[rows], self.classes, self.groups[rows])

    def by_group(self) -> list["ImageSet"]:
        return [self.take(self.groups == group) for group in range(self.groups.max() + 1)]


def flatten(images: Array) -> Array:
    return images.reshape(len(images), images.shape[1] * images.shape[2])
