"""BMP of 32 bits. Its colours are replaced in place, since Pillow would drop the fourth byte."""

import numpy as np

from corruptbench.formats.image.file import PillowFile
from corruptbench.formats.rewriting import pillow
from corruptbench.formats.rewriting.base import Samples
from corruptbench.images import FILE_SCALE, Array


def samples_of(file: PillowFile) -> Samples:
    _, _, offset, arguments = file.image.tile[0]
    assert isinstance(arguments, tuple)
    order, direction = arguments[0], arguments[-1]  # such as "BGRA", and -1 for the last row first
    if len(order) != 4 or not set(order) > set("RGB"):
        return pillow.samples_of(file)
    content, channels = bytearray(file.content), [order.index(name) for name in "RGB"]
    pixels = np.ndarray((*file.size, 4), np.uint8, content, offset)[::direction]

    def encode(colours: Array) -> bytes:
        pixels[..., channels] = colours
        return bytes(content)

    return Samples(pixels[..., channels], FILE_SCALE, encode)
