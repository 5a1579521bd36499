"""TIFF. tifffile unpacks the samples; what they mean as light is worked out here."""

import io
import logging
import math
from typing import NamedTuple

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from corruptbench.formats.image.wide_samples import WideScale
from corruptbench.formats.preprocessing import is_colour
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
        kind, bits = getattr(page.dtype, "kind", "c"), np.max(page.bitspersample)
        self.is_wide = bool(kind == "f" or (kind != "c" and bits >= 32))

    def samples(self) -> Array:
        """(height, width, samples), as they are stored."""
        _check_whole(self._page, len(self._content))
        return np.concatenate(list(self._page.asarray(squeeze=False, maxworkers=1)[:, 0]), axis=2)

    def decode(self, colour: bool, wide: WideScale | None) -> Image.Image | Array:
        """An image of 8 bits; or, if it is deeper, (height, width, 1 or 3) from 0 to 1."""
        page, photometric = self._page, PHOTOMETRIC(self._page.photometric)
        if photometric not in _MODES or page.dtype is None or page.dtype.kind == "c":
            raise NotImplementedError(f"a TIFF of {photometric.name} samples of type {page.dtype}")
        is_packed_chroma = photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG
        if is_packed_chroma and (page.is_subsampled or page.compression != COMPRESSION.NONE):
            _check_whole(page, len(self._content))
            self.orientation = None  # Pillow, which alone knows subsampling, also turns the image
            return Image.open(io.BytesIO(self._content), formats=["TIFF"]).convert("RGB")
        samples = self.samples()
        bits = page.bitspersample if isinstance(page.bitspersample, int) else 8 * samples.itemsize
        mode = _MODES[photometric]
        if mode == "YCbCr" and page.compression in _JPEG and page.planarconfig == 1:
            mode = "RGB"  # the JPEG decoder has converted it
        if mode == "RGB" and samples.dtype == np.uint16 and bits == 16 and not colour:
            samples, bits = (samples >> 8).astype(np.uint8), 8  # as a PNG's colours turn grey
        if self.is_wide:
            samples = (wide or WideScale.of([samples])).light(samples)
        if bits > 8 and mode in ("L", "RGB"):
            return _deep(page, _parted(page, samples, mode), bits)
        return _eight_bits(page, _parted(page, samples, mode), bits, mode)


class _Samples(NamedTuple):
    colours: Array
    alpha: Array | None = None
    is_premultiplied: bool = False


def _check_whole(page: TiffPage, file_bytes: int) -> None:
    """tifffile, and some of its decoders, fill in what is missing."""
    pieces = list(zip(page.dataoffsets, page.databytecounts, strict=False))
    is_packed = page.compression != COMPRESSION.NONE
    if is_packed and any(offset + count > file_bytes for offset, count in pieces):
        raise EOFError("its pixels end early")
    lacks_depth = page.samplesperpixel > 1 and _BITS_PER_SAMPLE not in page.tags
    if lacks_depth or len(pieces) < math.prod(page.chunked):
        raise EOFError("its directory ends early")


def _from_0_to_1(samples: Array, bits: int) -> Array:
    """An integer type runs from its least value to its greatest."""
    if samples.dtype.kind == "f":
        return samples
    least = -(2 ** (bits - 1)) if samples.dtype.kind == "i" else 0
    return (samples.astype(np.float64) - least) / float(2**bits - 1)


def _parted(page: TiffPage, samples: Array, mode: str) -> _Samples:
    colours, extra = np.split(samples, [Image.getmodebands(mode)], axis=2)
    kinds = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (extra.shape[2] == 1)
    alphas = [index for index, kind in enumerate(kinds[: extra.shape[2]]) if kind in _ALPHAS]
    others = np.delete(extra, alphas, axis=2)
    if mode == "L" and is_colour(np.dstack([colours, others])):
        raise NotImplementedError(
            f"it is marked as grey, but has {1 + others.shape[2]} channels; save one of them, "
            "or mark three as RGB (in tifffile, `photometric='rgb'`)"
        )
    if alphas:
        return _Samples(colours, extra[..., alphas[:1]], kinds[alphas[0]] == EXTRASAMPLE.ASSOCALPHA)
    return _Samples(colours)


def _deep(page: TiffPage, samples: _Samples, bits: int) -> Array:
    light = _from_0_to_1(samples.colours, bits)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        light = 1 - light
    if samples.alpha is None:
        return light
    alpha = _from_0_to_1(samples.alpha, bits)
    return (light if samples.is_premultiplied else light * alpha) + (1 - alpha)  # on white


def _eight_bits(page: TiffPage, samples: _Samples, bits: int, mode: str) -> Image.Image:
    if mode == "P":
        levels, mode = _palette(page).take(samples.colours[..., 0], axis=0), "RGB"
    elif page.photometric == PHOTOMETRIC.CIELAB:  # its a and b are signed, and Pillow's are not
        levels = _bytes(samples.colours, bits) ^ np.array([0, 128, 128], dtype=np.uint8)
    else:
        levels = _bytes(samples.colours, bits)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        levels = 255 - levels
    image = Image.merge(mode, [Image.fromarray(plane) for plane in np.moveaxis(levels, 2, 0)])
    if samples.alpha is None:
        return image
    bands = [*image.convert("RGB").split(), Image.fromarray(_bytes(samples.alpha, bits)[..., 0])]
    return Image.merge("RGBa" if samples.is_premultiplied else "RGBA", bands).convert("RGBA")


def _bytes(samples: Array, bits: int) -> Array:
    if samples.dtype.kind == "u" and bits in (8, 16):
        return (samples >> (bits - 8)).astype(np.uint8, copy=False)
    return np.rint(np.clip(_from_0_to_1(samples, bits), 0, 1) * 255).astype(np.uint8)


def _palette(page: TiffPage) -> Array:
    if page.colormap is None:
        raise EOFError("its palette is missing")
    colours = page.colormap.T
    return _bytes(colours, 16 if colours.max() > 255 else 8)  # some writers leave it at 8 bits
