"""TIFF. Grey and RGB samples keep their type, whatever it is; the rest goes through Pillow."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from corruptbench.formats.image.tiff import ORIENTATION, Tiff
from corruptbench.formats.rewriting.base import Samples
from corruptbench.formats.rewriting.pillow import image_samples
from corruptbench.images import Array, PixelScale, squeezed


def samples_of(file: Tiff) -> Samples:
    page, bits, turn = file.page, file.bits, file.orientation
    is_plain = file.is_grey or page.photometric == PHOTOMETRIC.RGB
    if not is_plain or bits < 8 or bits != page.bitspersample:
        return image_samples(image := file.by_pillow(), image.info, ("icc_profile", "dpi"))
    stored = file.samples()
    before, extra = np.split(stored, [1 if file.is_grey else 3], axis=2)
    scale, is_packed = PixelScale.of_type(stored.dtype, bits), bits != 8 * stored.itemsize
    options: dict[str, Any] = {
        "photometric": page.photometric,
        "planarconfig": "contig" if stored.shape[2] > 1 else None,
        "extrasamples": page.extrasamples or None,
        "bitspersample": bits if is_packed else None,
        "compression": None if is_packed or page.compression == COMPRESSION.NONE else "zlib",
        "resolution": page.resolution,
        "resolutionunit": page.resolutionunit,
        "iccprofile": page.iccprofile,
        "description": page.description.encode(),
        "extratags": [(ORIENTATION, "H", 1, int(turn), True)] if turn else [],
    }
    file.stream.close()  # frees the file's bytes, which may be many
    alpha = None
    if EXTRASAMPLE.ASSOCALPHA in page.extrasamples:  # the colours are stored times their alpha
        alpha = extra[..., [page.extrasamples.index(EXTRASAMPLE.ASSOCALPHA)]]
        alpha = (alpha.astype(np.float32) - scale.low) / scale.span
        before = _times(before, np.divide(1, alpha, where=alpha > 0, out=alpha * 0), scale)

    def encode(colours: Array) -> bytes:
        colours = colours if alpha is None else _times(colours, alpha, scale)
        layers = np.dstack([colours, extra]) if extra.size else colours
        with TemporaryDirectory() as folder:  # into a buffer, tifffile would copy the pixels twice
            tifffile.imwrite(path := Path(folder, "x"), squeezed(layers), metadata=None, **options)
            return path.read_bytes()

    is_ink = page.photometric == PHOTOMETRIC.MINISWHITE
    return Samples(before, PixelScale(*scale[::-1]) if is_ink else scale, encode)


def _times(colours: Array, factor: Array, scale: PixelScale) -> Array:
    values = (colours.astype(np.result_type(colours, np.float32)) - scale.low) * factor + scale.low
    if colours.dtype.kind != "f":
        values = np.clip(np.rint(values), *scale)
    return values.astype(colours.dtype)
