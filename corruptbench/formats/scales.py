"""Black and white, where a file does not state them. `PixelScale` has the types' own."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corruptbench.images import FILE_SCALE, Array, PixelScale

UNIT_SCALES = PixelScale(0.0, 1.0), PixelScale(-1.0, 1.0)
STATE_IT = "state their black and white as `scale: [BLACK, WHITE]`"

_SIXTEEN_BITS = PixelScale(0.0, 65535.0)
_USUAL = (*UNIT_SCALES, FILE_SCALE, _SIXTEEN_BITS)
_FILLS_32_BITS = 2**24  # Pillow and others save 16 bits in 32, and a sum of frames passes those
_MIDWAY = 16  # by ratio, between 1 and 255, and between 255 and 65,535


class OffScale(ValueError):
    """A file's samples lie far beyond their black and white."""


def usual_scale(found: PixelScale) -> PixelScale | None:
    """The narrowest of 0..1, -1..1, 0..255 and 0..65535 that holds the range `found`."""
    margin = 0.05 * found.span  # as interpolation or rounding overshoots
    low, high = found.low + margin, found.high - margin
    return next((usual for usual in _USUAL if usual.low <= low and high <= usual.high), None)


def file_scale_for(trained: PixelScale) -> PixelScale:
    """Pixels from 20 to 230 are taken to lie on 0 to 255, but 0 to 16 is its own scale."""
    holding = (usual for usual in _USUAL if usual.low <= trained.low <= trained.high <= usual.high)
    return next((usual for usual in holding if 4 * trained.span >= usual.span), trained)


class DeepScale(NamedTuple):
    """For image files of over 8 bits. It is judged once for a set, so one value is one grey."""

    stated: PixelScale | None = None  # the setting `scale`, if it is in the samples' own units
    fills_32_bits: bool = False

    @classmethod
    def of(cls, files: Iterable[Array], stated: PixelScale | None = None) -> "DeepScale":
        """`files` gives the samples of some of the set's files."""
        end, in_own_units, largest_integer = max(map(abs, stated or [0])), False, 0.0
        for samples in files:
            largest = np.abs(samples[np.isfinite(samples)].astype(float)).max(initial=0)
            if samples.dtype.kind == "f":
                in_own_units |= largest > end / _MIDWAY
            elif samples.itemsize == 2:
                in_own_units |= end > FILE_SCALE.high + 1
            else:
                largest_integer = max(largest_integer, largest)
        if stated is None and _SIXTEEN_BITS.high < largest_integer < _FILLS_32_BITS:
            raise OffScale(f"its samples reach {largest_integer:,.0f}, no usual white; {STATE_IT}")
        in_own_units |= 0 < largest_integer < end * _MIDWAY
        return cls(stated if in_own_units else None, bool(largest_integer >= _FILLS_32_BITS))

    def to_unit(self, samples: Array, bits: int) -> Array:
        """Black at 0 and white at 1."""
        is_16_in_32 = samples.dtype.kind != "f" and bits >= 32 and not self.fills_32_bits
        own = _SIXTEEN_BITS if is_16_in_32 else PixelScale.of_type(samples.dtype, bits)
        if self.stated is None and own.is_exceeded_by(found := PixelScale.range_of(samples)):
            kind = "float" if samples.dtype.kind == "f" else "integer"
            raise OffScale(f"{kind} pixels should lie from {own}, not {found}; or {STATE_IT}")
        scale = self.stated or own
        return (samples.astype(np.float64) - scale.low) / scale.span
