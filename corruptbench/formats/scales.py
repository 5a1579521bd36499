"""How image files map onto a data set's pixels, and whether two sets share a scale."""

from typing import NamedTuple

import numpy as np

from corruptbench.formats.image_file import FILE_SCALE
from corruptbench.images import Array, PixelScale

_USUAL = (PixelScale(0.0, 1.0), PixelScale(-1.0, 1.0), FILE_SCALE, PixelScale(0.0, 65535.0))


class Intake(NamedTuple):
    """How to make an image file look like the training images."""

    file_scale: PixelScale  # the training pixels' values for a file's black and white
    resize: bool = False  # the training images were stretched to their shape

    @classmethod
    def usual_for(cls, scale: PixelScale) -> "Intake":
        """Pixels from 20 to 230 are taken to lie on 0 to 255, but 0 to 16 is its own scale."""
        for usual in _USUAL:
            holds = usual.low <= scale.low and scale.high <= usual.high
            if holds and 4 * (scale.high - scale.low) >= usual.high - usual.low:
                return cls(usual)
        return cls(scale)

    def from_file(self, pixels: Array) -> Array:
        return self.file_scale.denormalise(FILE_SCALE.normalise(pixels))

    def to_file(self, pixels: Array) -> Array:
        return FILE_SCALE.denormalise(self.file_scale.normalise(pixels))


def scales_differ(train: Array, test: Array) -> bool:
    """Whether the test pixels are plainly too wide or too narrow for the training ones."""
    low, high = float(train.min()), float(train.max())
    test_low, test_high = float(np.nanmin(test)), float(np.nanmax(test))
    span, test_span = high - low, test_high - test_low
    if _share_outside(test, low - span / 2, high + span / 2) > 0.01 or test_span < span / 10:
        return True
    # 0..1 against -1..1: half the span, and much of the training data is out of its reach.
    return test_span < 0.6 * span and _share_outside(train, test_low, test_high) > 0.25


def _share_outside(pixels: Array, low: float, high: float) -> float:
    return (np.count_nonzero(pixels < low) + np.count_nonzero(pixels > high)) / pixels.size
