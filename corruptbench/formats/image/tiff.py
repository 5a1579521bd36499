"""TIFF. tifffile unpacks the samples; what they mean as light is worked out here."""

import io
import logging
import math

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from corruptbench.formats.preprocessing import is_colour
from corruptbench.formats.scales import DeepScale
from corruptbench.images import Array, PixelScale

_BITS_PER_SAMPLE, ORIENTATION = 258, 274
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

    format = "TIFF"

    def __init__(self, content: bytes) -> None:
        self.stream, self._bytes = io.BytesIO(content), len(content)
        pages = TiffFile(self.stream).pages
        self.page = page = pages.first
        others = (other.aspage() for other in pages[1:])
        self.has_frames = page.imagedepth > 1 or any(
            not (other.is_reduced or other.is_mask) for other in others
        )
        self.size = page.imagelength, page.imagewidth
        self.orientation = page.tags.valueof(ORIENTATION)
        self.values = math.prod(page.shaped)
        self.mode = _MODES.get(photometric := PHOTOMETRIC(page.photometric), "")
        if self.mode == "YCbCr" and page.compression in _JPEG and page.planarconfig == 1:
            self.mode = "RGB"  # the JPEG decoder converts it
        if not self.mode or page.dtype is None or page.dtype.kind == "c":
            raise NotImplementedError(f"a TIFF of {photometric.name} samples of type {page.dtype}")
        is_uniform = isinstance(page.bitspersample, int)  # or else, as in RGB 565, it is widened
        self.bits: int = page.bitspersample if is_uniform else 8 * page.dtype.itemsize
        self.is_grey = self.mode == "L"
        self.is_deep = self.bits > (8 if self.mode in ("L", "RGB") else 16)

    def samples(self) -> Array:
        _check_whole(self.page, self._bytes)
        planes = self.page.asarray(squeeze=False, maxworkers=1)[:, 0]
        return planes[0] if len(planes) == 1 else np.concatenate(list(planes), axis=2)

    def decode(self, deep: DeepScale | None) -> Image.Image | Array:
        page, mode = self.page, self.mode
        is_packed_chroma = mode == "YCbCr" and page.compression not in _JPEG
        if is_packed_chroma and (page.is_subsampled or page.compression != COMPRESSION.NONE):
            return self.by_pillow().convert("RGB")  # which alone knows subsampling
        samples = self.samples()
        if self.is_deep:
            samples = (deep or DeepScale.of([samples])).to_unit(samples, self.bits)
        colours, alpha, is_premultiplied = _split_alpha(page, samples, mode)
        if self.is_deep and mode in ("L", "RGB"):
            light = 1 - colours if page.photometric == PHOTOMETRIC.MINISWHITE else colours
            opacity = 1 if alpha is None else np.minimum(alpha, 1)
            return (light if is_premultiplied else light * opacity) + (1 - opacity)  # on white
        image = _in_eight_bits(page, colours, self.bits, mode)
        if alpha is None:
            return image
        bands = [*image.convert("RGB").split(), Image.fromarray(_bytes(alpha, self.bits)[..., 0])]
        return Image.merge("RGBa" if is_premultiplied else "RGBA", bands).convert("RGBA")

    def by_pillow(self) -> Image.Image:
        _check_whole(self.page, self._bytes)
        self.orientation = None  # Pillow sets a TIFF upright itself
        (image := Image.open(self.stream, formats=["TIFF"])).load()
        return image


def _check_whole(page: TiffPage, file_bytes: int) -> None:
    """tifffile, and some of its decoders, fill in what is missing."""
    pieces = list(zip(page.dataoffsets, page.databytecounts, strict=False))
    is_packed = page.compression != COMPRESSION.NONE
    if is_packed and any(offset + count > file_bytes for offset, count in pieces):
        raise EOFError("its pixels end early")
    lacks_depth = page.samplesperpixel > 1 and _BITS_PER_SAMPLE not in page.tags
    if lacks_depth or len(pieces) < math.prod(page.chunked):
        raise EOFError("its directory ends early")


def _split_alpha(page: TiffPage, samples: Array, mode: str) -> tuple[Array, Array | None, bool]:
    """The colours, any alpha, and whether the colours are premultiplied."""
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
        return colours, extra[..., alphas[:1]], kinds[alphas[0]] == EXTRASAMPLE.ASSOCALPHA
    return colours, None, False


def _in_eight_bits(page: TiffPage, colours: Array, bits: int, mode: str) -> Image.Image:
    if mode == "P":
        return Image.fromarray(_palette(page).take(colours[..., 0], axis=0))
    levels = _bytes(colours, bits)
    if page.photometric == PHOTOMETRIC.CIELAB:  # its a and b are signed, and Pillow's are not
        levels = levels ^ np.array([0, 128, 128], dtype=np.uint8)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        levels = 255 - levels
    return Image.merge(mode, [Image.fromarray(plane) for plane in np.moveaxis(levels, 2, 0)])


def _bytes(samples: Array, bits: int) -> Array:
    if samples.dtype.kind == "u" and bits in (8, 16):
        return (samples >> (bits - 8)).astype(np.uint8, copy=False)
    scale = PixelScale.of_type(samples.dtype, bits)
    return np.rint(np.clip((samples - scale.low) / scale.span, 0, 1) * 255).astype(np.uint8)


def _palette(page: TiffPage) -> Array:
    if page.colormap is None:
        raise EOFError("its palette is missing")
    colours = page.colormap.T
    return _bytes(colours, 16 if colours.max() > 255 else 8)  # some writers leave it at 8 bits
