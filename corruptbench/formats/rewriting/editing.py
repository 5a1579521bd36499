"""An image file, opened so that its colours can be read and replaced a tile at a time."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.image.content import content_of
from corruptbench.formats.image.file import explained, open_image, upright
from corruptbench.formats.preprocessing import is_colour
from corruptbench.formats.rewriting import REWRITERS
from corruptbench.formats.rewriting.base import Samples
from corruptbench.images import BLACK, WHITE, Array, PixelScale, grey


class Editable(NamedTuple):
    """Pixels go in and out upright, as (height, width, 1 or 3) floats from -1 to 1."""

    samples: Samples
    orientation: object
    is_colour: bool  # a grey picture may be stored as RGB, and then stays grey

    @property
    def shape(self) -> tuple[int, ...]:
        return upright(self.samples.colours, self.orientation).shape

    def read(self, rows: slice, columns: slice) -> Array:
        stored = upright(self.samples.colours, self.orientation)[rows, columns]
        return np.clip(self.samples.scale.normalise(stored.astype("f4", order="C")), BLACK, WHITE)

    def with_tiles(self, tiles: Iterable[tuple[slice, slice, Array]]) -> bytes:
        """The file with these pixels, which cover it. `read` gives the old ones until the last."""
        edited = np.empty(self.samples.colours.shape, kind := self.samples.colours.dtype)
        for rows, columns, tile in tiles:
            values = np.clip(tile if self.is_colour else grey(tile)[..., None], BLACK, WHITE)
            values = self.samples.scale.denormalise(values.astype(np.result_type(kind, "f4")))
            if kind.kind != "f":
                values = np.clip(np.rint(values), np.iinfo(kind).min, np.iinfo(kind).max)
            upright(edited, self.orientation)[rows, columns] = values
        return self.samples.encode(edited)


def open_editable(path: Path, stated: PixelScale | None = None) -> Editable:
    """`stated` is the black and white of files with more than 8 bits."""
    with explained(path):
        file = open_image(path, content_of(path))
        rewriter = import_module(f"{__package__}.{REWRITERS.get(file.format, 'pillow')}")
        samples: Samples = rewriter.samples_of(file)
    if samples.colours.itemsize > 1:
        found = PixelScale(float(samples.colours.min()), float(samples.colours.max()))
        if not np.isfinite(found).all():
            raise InputError(f"{path}: it has missing (NaN) pixels, which a repair cannot take")
        scale = stated or PixelScale(*sorted(samples.scale))
        # Such as 12 bits in a 16-bit file; but one whose scale is stated may simply be dark.
        if scale.is_exceeded_by(found) or (not stated and scale.is_foreign(np.array(found))):
            advice = "state their black and white, as in --scale 0 4095"
            raise InputError(f"{path}: its samples run from {found}, not {scale}; {advice}")
        samples = samples._replace(scale=PixelScale(*sorted(scale, reverse=samples.scale.span < 0)))
    tolerance = abs(samples.scale.span) / 100  # a lossy format leaves a grey's channels unequal
    return Editable(samples, file.orientation, is_colour(samples.colours, tolerance))
