"""What a format gives to be edited."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, PixelScale


class Samples(NamedTuple):
    colours: Array  # (height, width, 1 or 3) as stored, without alpha
    scale: PixelScale  # black, then white: backwards in a file that stores ink
    encode: Callable[[Array], bytes]  # the file, given other colours of this shape and type


def scale_of(kind: np.dtype[np.generic], bits: int | None = None) -> PixelScale:
    """Floats run from 0 to 1, and an integer type from its least value to its greatest."""
    if kind.kind == "f":
        return PixelScale(0.0, 1.0)
    levels = 2 ** (bits or 8 * kind.itemsize)
    least = -(levels // 2) if kind.kind == "i" else 0
    return PixelScale(float(least), float(least + levels - 1))


def with_key(colours: Array, before: Array, key: object) -> Array:
    """Where one colour means transparent, the same pixels keep it, and no other takes it."""
    if key is None:
        return colours
    was, becomes = ((values == key).all(axis=2, keepdims=True) for values in (before, colours))
    return np.where(was, before, colours ^ becomes)
