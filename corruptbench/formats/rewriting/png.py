"""PNG, whose 16-bit colour Pillow cuts to 8, and whose metadata is carried over chunk by chunk."""

import imagecodecs
import numpy as np

from corruptbench.formats.image.file import PillowFile
from corruptbench.formats.image.metadata import PNG_START, png_chunks
from corruptbench.formats.rewriting.base import Samples, with_key
from corruptbench.formats.rewriting.pillow import image_samples
from corruptbench.images import Array, PixelScale, squeezed

_DEPTH_AT = 24  # in the file
# Of the chunks that describe the pixels, those that stay true. A chunk whose last letter is small
# declares itself safe to copy.
_COLOUR_CHUNKS = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP")


def samples_of(file: PillowFile) -> Samples:
    is_deep, chunks = file.content[_DEPTH_AT] == 16, png_chunks(file.content)
    samples = _deep(file) if is_deep else image_samples(file.loaded(), {}, ())
    copied = [*_COLOUR_CHUNKS, *[b"tRNS"] * is_deep]
    kept = [bytes(chunk) for kind, chunk in chunks if kind[3:].islower() or kind in copied]

    def encode(colours: Array) -> bytes:
        header, *rest = (chunk for _, chunk in png_chunks(samples.encode(colours)))
        return b"".join([PNG_START, header, *kept, *rest])

    return samples._replace(encode=encode)


def _deep(file: PillowFile) -> Samples:
    key = file.image.info.get("transparency")
    stored = np.atleast_3d(imagecodecs.png_decode(file.stripped))
    before, alpha = np.split(stored, [1 if stored.shape[2] < 3 else 3], axis=2)

    def encode(colours: Array) -> bytes:
        has_alpha = alpha.size and key is None  # the decoder turns a transparent colour into alpha
        layers = np.dstack([colours, alpha]) if has_alpha else with_key(colours, before, key)
        return bytes(imagecodecs.png_encode(np.ascontiguousarray(squeezed(layers))))

    return Samples(before, PixelScale.of_type(stored.dtype), encode)
