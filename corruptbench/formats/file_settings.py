"""How further files are read, so that they look like a data set's own images."""

from typing import Literal, NamedTuple

from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.images import FILE_SCALE, Array, PixelScale


class FileSettings(NamedTuple):
    """A stored row is read with them, and a model file keeps them for `classify`."""

    file_scale: PixelScale  # the data set's values for an image file's black and white
    preprocessing: Preprocessing = Preprocessing()
    normalise: Literal["range", "standard"] | None = None

    def to_file(self, pixels: Array) -> Array:
        return FILE_SCALE.denormalise(self.file_scale.normalise(pixels))
