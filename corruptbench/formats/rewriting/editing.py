"""An image file whose colours can be replaced, while all else about it stays as it is."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.image.file import explained, open_image, upright_steps
from corruptbench.formats.locations import content_of
from corruptbench.formats.preprocessing import is_colour
from corruptbench.formats.rewriting import Samples, samples_of
from corruptbench.images import BLACK, WHITE, Array, PixelScale, grey

_MOST_OVERSHOOT = 1.6 * WHITE  # more than a sharp resize gives
_ADVICE = "state their black and white, as in --scale 0 4095"


class Editable(NamedTuple):
    samples: Samples
    scale: PixelScale  # of the samples
    upright: tuple[bool, int, int]

    def image(self) -> Array:
        """Upright, (height, width, 1 or 3) float32, black at -1 and white at 1."""
        swaps, down, across = self.upright
        stored = self.scale.normalise(self.samples.colours.astype(np.float32))
        np.clip(stored, BLACK, WHITE, out=stored)
        return np.ascontiguousarray((stored.swapaxes(0, 1) if swaps else stored)[::down, ::across])

    def with_image(self, image: Array) -> bytes:
        """The file, with `image` in place of its own."""
        (swaps, down, across), kind = self.upright, self.samples.colours.dtype
        stored = image[::down, ::across].swapaxes(0, 1) if swaps else image[::down, ::across]
        if stored.shape[2] > 1 and not is_colour(self.samples.colours):
            stored = grey(stored)[..., None].repeat(3, axis=2)  # a grey picture, stored as RGB
        exact = np.float32 if kind.itemsize <= 2 else np.float64
        values = self.scale.denormalise(np.clip(stored, BLACK, WHITE).astype(exact))
        if kind.kind != "f":
            values = np.clip(np.rint(values), np.iinfo(kind).min, np.iinfo(kind).max)
        return self.samples.encode(np.ascontiguousarray(values, dtype=kind))


def open_editable(path: Path, stated: PixelScale | None = None) -> Editable:
    """`stated` is the black and white of files with more than 8 bits."""
    with explained(path):
        content = content_of(path)
        file = open_image(path, content)
        samples = samples_of(file, content)
    scale = samples.scale
    if samples.colours.dtype.itemsize > 1:
        ends = stated or PixelScale(*sorted(scale))
        _check_scale(path, samples.colours, ends, is_stated=stated is not None)
        scale = PixelScale(*sorted(ends, reverse=scale.low > scale.high))
    return Editable(samples, scale, upright_steps(file))


def _check_scale(path: Path, colours: Array, scale: PixelScale, is_stated: bool) -> None:
    if not np.isfinite(colours).all():
        raise InputError(f"{path}: it has missing (NaN) pixels, which a repair cannot take")
    found = np.array([colours.min(), colours.max()], dtype=float)
    # Such as 12 bits in a 16-bit file; but one whose scale is stated may simply be dark.
    is_sliver = not is_stated and scale.is_foreign(found)
    if is_sliver or np.abs(scale.normalise(found)).max() > _MOST_OVERSHOOT:
        ranges = "{:g} to {:g}, not {:g} to {:g}".format(*found, *scale)
        raise InputError(f"{path}: its samples run from {ranges}; {_ADVICE}")
