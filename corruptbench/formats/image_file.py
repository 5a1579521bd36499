"""One image file as grey pixels, from 0 (black) to 255 (white) at any bit depth."""

import io
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from corruptbench.errors import InputError
from corruptbench.formats.limits import MOST_PIXELS_IN_A_FILE, check_image_file
from corruptbench.formats.locations import ImagePath, opened
from corruptbench.formats.preprocessing import is_colour
from corruptbench.images import Array, PixelScale

FILE_SCALE = PixelScale(0.0, 255.0)

_DECODERS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_QUARTER_TURNS = (5, 6, 7, 8)  # of EXIF's orientations
_SIXTEEN_BIT_STEP = 257
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, struct.error, zlib.error, zipfile.BadZipFile)


class Grey(NamedTuple):
    pixels: Array  # (height, width), float32
    was_colour: bool = False
    is_deep: bool = False  # the file has more than 8 bits a pixel


def size_of(path: ImagePath) -> tuple[int, int]:
    """(height, width) as the image is shown, without decoding it."""
    with _opened(path) as image:
        # The base method, because PNG's own decodes the pixels to look for a tag after them.
        turned = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        width, height = image.size
        return (width, height) if turned and image.format != "TIFF" else (height, width)


def read_grey(path: ImagePath) -> Grey:
    """The image upright, with anything transparent laid on white."""
    with _opened(path) as image:
        # A phone's JPEG (MPO) carries its preview as a second frame.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise InputError(f"{path}: it holds several frames; save each as a file of its own")
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "F":
            return Grey(_on_unit_scale(path, np.asarray(image)) * FILE_SCALE.high, is_deep=True)
        if image.mode.startswith("I"):
            return Grey(np.asarray(image, dtype=np.float32) / _SIXTEEN_BIT_STEP, is_deep=True)
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        if image.mode == "L":
            return Grey(np.asarray(image, dtype=np.float32))
        colours = image.convert("RGB")
        return Grey(np.asarray(colours.convert("L"), np.float32), is_colour(np.asarray(colours)))


def _on_unit_scale(path: ImagePath, pixels: Array) -> Array:
    """A float image states no range. A little overshoot is usual; more means another scale."""
    if (stray := pixels[np.abs(pixels - 0.5) > 1]).size:
        raise InputError(f"{path}: float pixels should lie from 0 to 1, but one is {stray[0]:g}")
    return pixels


def read_picture(path: ImagePath, colour: bool) -> Grey:
    if not colour:
        grey = read_grey(path)
        return grey._replace(pixels=grey.pixels[..., None])
    with _opened(path) as image:
        return Grey(np.asarray(ImageOps.exif_transpose(image).convert("RGB")))


def resized(pixels: Array, shape: tuple[int, int] | None) -> Array:
    """Stretch to `shape`. The filter averages when it shrinks, and never overshoots."""
    if shape is None or pixels.shape == shape:
        return pixels
    image = Image.fromarray(pixels.astype(np.float32))
    return np.asarray(image.resize(shape[::-1], Image.Resampling.BILINEAR))


def as_png(pixels: Array, deep: bool = False) -> bytes:
    """A grey PNG of pixels on `FILE_SCALE`. Missing pixels are black."""
    levels = np.clip(np.nan_to_num(pixels), *FILE_SCALE) * (_SIXTEEN_BIT_STEP if deep else 1)
    buffer = io.BytesIO()
    Image.fromarray(levels.round().astype(np.uint16 if deep else np.uint8)).save(buffer, "PNG")
    return buffer.getvalue()


@contextmanager
def _opened(path: ImagePath) -> Iterator[Image.Image]:
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of odd tags, and of sizes checked below
            opened(path) as stream,
            Image.open(stream, formats=_DECODERS) as image,
        ):
            check_image_file(path, image.height, image.width)
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        cause = f"past the limit of {MOST_PIXELS_IN_A_FILE:,} pixels for an image file"
        raise InputError(f"{path}: {cause}") from None
    except UnidentifiedImageError:
        cause = f"cut off, or not an image in a known format ({', '.join(_DECODERS)})"
        raise InputError(f"{path}: {cause}") from None
    except _FAULTS as error:
        cause = getattr(error, "strerror", None) or f"the image is cut off or damaged ({error})"
        raise InputError(f"{path}: {cause}") from None
