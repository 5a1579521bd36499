"""TIFF. tifffile unpacks the samples; what they mean as light is worked out here."""

import io
import logging
import math

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from corruptbench.images import Array

_BITS_PER_SAMPLE, _ORIENTATION = 258, 274
_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_MODES = {  # Pillow's
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "P",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "YCbCr",
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.ICCLAB: "LAB",
}

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it reports every odd tag


class Tiff:
    """The first page. Previews and masks may follow it."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        pages = TiffFile(io.BytesIO(content)).pages
        self._page = page = pages.first
        others = (other.aspage() for other in pages[1:])
        self.has_frames = page.imagedepth > 1 or any(
            not (other.is_reduced or other.is_mask) for other in others
        )
        self.size = page.imagelength, page.imagewidth
        self.orientation = page.tags.valueof(_ORIENTATION)
        self.values = math.prod(page.shaped)
        self.is_grey = _MODES.get(PHOTOMETRIC(page.photometric)) == "L"

    def decode(self, colour: bool) -> Image.Image | Array:
        """An image of 8 bits; or, if it is deeper, (height, width, 1 or 3) from 0 to 1."""
        page, photometric = self._page, PHOTOMETRIC(self._page.photometric)
        if photometric not in _MODES or page.dtype is None or page.dtype.kind == "c":
            raise NotImplementedError(f"a TIFF of {photometric.name} samples of type {page.dtype}")
        _check_whole(page, len(self._content))
        is_packed_chroma = photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG
        if is_packed_chroma and (page.is_subsampled or page.compression != COMPRESSION.NONE):
            self.orientation = None  # Pillow, which alone knows subsampling, also turns the image
            return Image.open(io.BytesIO(self._content), formats=["TIFF"]).convert("RGB")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = np.concatenate(list(planes), axis=2)
        mode = _MODES[photometric]
        if mode == "YCbCr" and page.compression in _JPEG and page.planarconfig == 1:
            mode = "RGB"  # the JPEG decoder has converted it
        bands = Image.getmodebands(mode)
        bits = page.bitspersample if isinstance(page.bitspersample, int) else 8 * samples.itemsize
        if mode == "RGB" and samples.dtype == np.uint16 and bits == 16 and not colour:
            samples, bits = (samples >> 8).astype(np.uint8), 8  # as a PNG's colours turn grey
        alpha, is_premultiplied = _alpha(page, samples[..., bands:], bits)
        if mode == "P":
            light, mode = _palette(page)[samples[..., 0]] / 255, "RGB"
        elif photometric == PHOTOMETRIC.ICCLAB or mode != "LAB":
            light = _from_0_to_1(samples[..., :bands], bits)
        else:  # CIELAB's a and b are signed
            unsigned = samples[..., :bands].astype(f"u{samples.itemsize}")
            light = _from_0_to_1(unsigned ^ np.array([0, 1, 1], unsigned.dtype) << bits - 1, bits)
        if photometric == PHOTOMETRIC.MINISWHITE:
            light = 1 - light
        if bits > 8 and mode in ("L", "RGB") and photometric != PHOTOMETRIC.PALETTE:
            return (
                light if alpha is None else light * (1 if is_premultiplied else alpha) + 1 - alpha
            )
        return _eight_bits(mode, light, alpha, is_premultiplied)


def _check_whole(page: TiffPage, file_bytes: int) -> None:
    """tifffile, and some of its decoders, fill in what is missing."""
    pieces = list(zip(page.dataoffsets, page.databytecounts, strict=False))
    is_packed = page.compression != COMPRESSION.NONE
    if is_packed and any(offset + count > file_bytes for offset, count in pieces):
        raise EOFError("its pixels end early")
    lacks_depth = page.samplesperpixel > 1 and _BITS_PER_SAMPLE not in page.tags
    lacks_tables = page.compression == COMPRESSION.JPEG and not all(page.databytecounts)
    if lacks_depth or lacks_tables or len(pieces) < math.prod(page.chunked):
        raise EOFError("its directory ends early")


def _from_0_to_1(samples: Array, bits: int) -> Array:
    """An integer type runs from its least value to its greatest."""
    if samples.dtype.kind == "f":
        return samples
    values = samples.astype(np.float64)
    if bits >= 32 and np.abs(values).max() < 2**16:  # Pillow and others save 16 bits in 32
        return values / (2**16 - 1)
    least = -(2 ** (bits - 1)) if samples.dtype.kind == "i" else 0
    return (values - float(least)) / float(2**bits - 1)


def _alpha(page: TiffPage, extra: Array, bits: int) -> tuple[Array | None, bool]:
    """The opacity, and whether the colours are already multiplied by it."""
    kinds = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,)
    for index, kind in enumerate(kinds[: extra.shape[2]]):
        if kind in _ALPHAS:
            return _from_0_to_1(extra[..., index : index + 1], bits), kind == EXTRASAMPLE.ASSOCALPHA
    return None, False


def _palette(page: TiffPage) -> Array:
    if page.colormap is None:
        raise EOFError("its palette is missing")
    colours = page.colormap.T
    return colours >> 8 if colours.max() > 255 else colours  # some writers leave it at 8 bits


def _eight_bits(mode: str, light: Array, alpha: Array | None, premultiplied: bool) -> Image.Image:
    def planes(values: Array) -> list[Image.Image]:
        levels = np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8)
        return [Image.fromarray(plane) for plane in np.moveaxis(levels, 2, 0)]

    image = Image.merge(mode, planes(light))
    if alpha is None:
        return image
    bands = [*image.convert("RGB").split(), *planes(alpha)]
    return Image.merge("RGBa" if premultiplied else "RGBA", bands).convert("RGBA")
