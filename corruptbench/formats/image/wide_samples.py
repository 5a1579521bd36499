"""Black and white for floats and for integers of 32 bits or more, which no image file states.

They are judged once for a whole set, so that one value is one grey in all of its files.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array, PixelScale

_FILLS_ITS_TYPE = 2**24  # Pillow and others save 16 bits in 32, and a sum of frames passes those
_MIDWAY = 16  # by ratio, between 1 and 255, and between 255 and 65,535
_ADVICE = "state the samples' black and white as the data set's `scale: [BLACK, WHITE]`"


class OffScale(ValueError):
    """A file's samples lie far beyond their set's black and white."""


class WideScale(NamedTuple):
    stated: PixelScale | None = None  # the setting `scale`
    largest_float: float = 0.0  # in magnitude, among the files that were looked at
    largest_integer: float = 0.0

    @classmethod
    def of(cls, arrays: Iterable[Array], stated: PixelScale | None = None) -> "WideScale":
        scale = cls(stated)
        for samples in arrays:
            largest = _largest(samples)
            is_float = samples.dtype.kind == "f"
            scale = scale.joined(cls(stated, largest * is_float, largest * (not is_float)))
        return scale

    def joined(self, other: "WideScale") -> "WideScale":
        floats = max(self.largest_float, other.largest_float)
        return WideScale(self.stated, floats, max(self.largest_integer, other.largest_integer))

    @property
    def is_stated(self) -> bool:
        """Whether `scale` is in the samples' own units, or else on the 0 to 255 of any file."""
        if self.stated is None:
            return False
        end = max(map(abs, self.stated))
        return self.largest_float > end / _MIDWAY or 0 < self.largest_integer < end * _MIDWAY

    def check_white_is_known(self, place: object) -> None:
        if self.stated is None and 2**16 <= self.largest_integer < _FILLS_ITS_TYPE:
            cause = f"its samples reach {self.largest_integer:,.0f}, which is no usual white"
            raise InputError(f"{place}: {cause}; {_ADVICE}")

    def light(self, samples: Array) -> Array:
        """From 0 to 1."""
        values = samples.astype(np.float64)
        if self.stated and self.is_stated:
            return (values - self.stated.low) / (self.stated.high - self.stated.low)
        if samples.dtype.kind == "f":
            # A little overshoot is usual; more means another scale.
            if (stray := values[np.abs(values - 0.5) > 1]).size:
                cause = f"float pixels should lie from 0 to 1, but one is {stray[0]:g}"
                raise OffScale(f"{cause}; save them so, or {_ADVICE}")
            return values
        passes_white = self.stated is not None and self.stated.high > 255
        if self.largest_integer >= _FILLS_ITS_TYPE and not passes_white:
            ends = np.iinfo(samples.dtype)
            return (values - float(ends.min)) / float(ends.max - ends.min)
        if _largest(values) >= _FILLS_ITS_TYPE and not passes_white:
            raise OffScale(f"its samples are far larger than the other files'; {_ADVICE}")
        return values / (2**16 - 1)


def _largest(samples: Array) -> float:
    return float(np.abs(samples[np.isfinite(samples)].astype(np.float64)).max(initial=0))
