"""PNG, whose 16-bit colour Pillow cuts to 8, and whose metadata is carried over chunk by chunk."""

import imagecodecs
import numpy as np
from PIL import Image

from corruptbench.formats.image.metadata import PNG_START, parted, png_chunks
from corruptbench.formats.rewriting.base import Samples, scale_of, with_key
from corruptbench.formats.rewriting.pillow import pillow_samples
from corruptbench.images import Array, squeezed

_DEPTH_AT = 24  # in the file
# Of the chunks that describe the pixels, those that stay true. A chunk whose last letter is small
# declares itself safe to copy.
_COLOUR_CHUNKS = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP")


def png_samples(image: Image.Image, content: bytes) -> Samples:
    is_deep = content[_DEPTH_AT] == 16
    samples = _deep(image, content) if is_deep else pillow_samples(image, content)
    copied = [*_COLOUR_CHUNKS, *[b"tRNS"] * is_deep]
    notes = [whole for kind, whole in png_chunks(content) if kind[3:].islower() or kind in copied]

    def encode(colours: Array) -> bytes:
        header, *rest = (whole for _, whole in png_chunks(samples.encode(colours)))
        return b"".join([PNG_START, header, *notes, *rest])

    return samples._replace(encode=encode)


def _deep(image: Image.Image, content: bytes) -> Samples:
    key = image.info.get("transparency")
    stored = np.atleast_3d(imagecodecs.png_decode(parted(content).picture))
    before, alpha = np.split(stored, [1 if stored.shape[2] < 3 else 3], axis=2)

    def encode(colours: Array) -> bytes:
        # The decoder gives a transparent colour as alpha too.
        layers = np.dstack([colours, alpha]) if key is None else with_key(colours, before, key)
        return bytes(imagecodecs.png_encode(np.ascontiguousarray(squeezed(layers))))

    return Samples(before, scale_of(stored.dtype), encode)
