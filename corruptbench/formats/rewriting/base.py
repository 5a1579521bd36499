"""A file's colour samples, and the way to store others in their place."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, PixelScale


class Samples(NamedTuple):
    colours: Array  # (height, width, 1 or 3) as stored, without alpha
    scale: PixelScale  # black, then white: backwards in a file that stores ink
    encode: Callable[[Array], bytes]  # the file, given other colours of this shape and type


def with_key(colours: Array, before: Array, key: object) -> Array:
    """Where one colour means transparent, the same pixels keep it, and no other takes it."""
    if key is None:
        return colours
    was, becomes = ((values == key).all(axis=2, keepdims=True) for values in (before, colours))
    return np.where(was, before, colours ^ becomes)
