"""BMP of 32 bits. Its colours are replaced in place, since Pillow would drop the fourth byte."""

import io

import numpy as np
from PIL import Image

from corruptbench.formats.rewriting.base import Samples, scale_of
from corruptbench.images import Array


def bmp_samples(content: bytes) -> Samples | None:
    """None for a BMP of another depth."""
    image = Image.open(io.BytesIO(content))
    _, _, offset, arguments = image.tile[0]
    assert isinstance(arguments, tuple)
    order, direction = arguments[0], arguments[-1]  # such as "BGRA", and -1 for the last row first
    if len(order) != 4 or not set(order) > set("RGB"):
        return None
    channels, shape = [order.index(name) for name in "RGB"], (image.height, image.width, 4)

    def pixels_in(file: bytes | bytearray) -> Array:
        return np.ndarray(shape, np.uint8, file, offset)[::direction]

    def encode(colours: Array) -> bytes:
        pixels_in(file := bytearray(content))[..., channels] = colours
        return bytes(file)

    return Samples(pixels_in(content)[..., channels], scale_of(np.dtype(np.uint8)), encode)
