"""TIFF. Grey and RGB samples keep their type, whatever it is; the rest goes through Pillow."""

import io

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from corruptbench.formats.image.file import ImageFile
from corruptbench.formats.rewriting.base import Samples, scale_of
from corruptbench.formats.rewriting.pillow import pillow_samples
from corruptbench.images import Array, PixelScale, squeezed

_CHANNELS = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}
_ORIENTATION = 274


def tiff_samples(file: ImageFile, content: bytes) -> Samples:
    page = tifffile.TiffFile(io.BytesIO(content)).pages.first
    channels, bits = _CHANNELS.get(PHOTOMETRIC(page.photometric)), page.bitspersample
    if channels is None or not isinstance(bits, int) or bits < 8:
        file.decode(True, None)  # refuses a file that is cut off
        file.orientation = None  # Pillow turns the image itself
        image = Image.open(io.BytesIO(content))
        image.load()
        return pillow_samples(image, content)
    stored = file.samples()
    if stored.dtype.kind not in "uif":
        raise NotImplementedError(f"a TIFF of samples of type {stored.dtype}")
    before, extra = np.split(stored, [channels], axis=2)
    is_packed = bits != 8 * stored.itemsize
    is_plain = is_packed or page.compression == COMPRESSION.NONE
    turn = page.tags.valueof(_ORIENTATION)

    scale = scale_of(stored.dtype, bits)
    alpha = None
    if EXTRASAMPLE.ASSOCALPHA in page.extrasamples:  # the colours are stored times their alpha
        alpha = extra[..., [page.extrasamples.index(EXTRASAMPLE.ASSOCALPHA)]]
        alpha = (alpha.astype(np.float32) - scale.low) / (scale.high - scale.low)
        before = _times(before, np.divide(1, alpha, where=alpha > 0, out=alpha * 0), scale)

    def encode(colours: Array) -> bytes:
        colours = colours if alpha is None else _times(colours, alpha, scale)
        buffer = io.BytesIO()
        tifffile.imwrite(
            buffer,
            squeezed(np.dstack([colours, extra])),
            photometric=page.photometric,
            planarconfig="contig" if stored.shape[2] > 1 else None,
            extrasamples=page.extrasamples or None,
            bitspersample=bits if is_packed else None,
            compression=None if is_plain else "zlib",
            resolution=page.resolution,
            resolutionunit=page.resolutionunit,
            iccprofile=page.iccprofile,
            description=page.description.encode(),
            metadata=None,
            extratags=[(_ORIENTATION, "H", 1, int(turn), True)] if turn else [],
        )
        return buffer.getvalue()

    is_ink = page.photometric == PHOTOMETRIC.MINISWHITE
    return Samples(before, PixelScale(*scale[::-1]) if is_ink else scale, encode)


def _times(colours: Array, factor: Array, scale: PixelScale) -> Array:
    values = (colours.astype(np.result_type(colours, np.float32)) - scale.low) * factor + scale.low
    if colours.dtype.kind != "f":
        values = np.clip(np.rint(values), *scale)
    return values.astype(colours.dtype)
