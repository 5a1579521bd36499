"""One image file as upright pixels, from 0 (black) to 255 (white) at any bit depth."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile as PillowImage

from corruptbench.errors import InputError
from corruptbench.formats.image.content import content_of
from corruptbench.formats.image.metadata import JPEG_END, split_metadata
from corruptbench.formats.limits import MOST_PIXELS_IN_A_FILE, check_array, check_image_file
from corruptbench.formats.preprocessing import Size, is_colour
from corruptbench.formats.scales import DeepScale, OffScale
from corruptbench.images import FILE_SCALE, Array, grey

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SIXTEEN_BIT_STEP = 257

# EXIF's orientations: those that transpose an image, and then flip it either way.
_TRANSPOSED, _UPSIDE_DOWN, _MIRRORED = (5, 6, 7, 8), (3, 4, 7, 8), (2, 3, 6, 7)
# Arbitrary data, and each restart marker, for a JPEG decoder that reads past its file's end.
_JPEG_NOISE = b"".join(b"\xfe\x5a\xa5\x3c" * 8 + bytes([0xFF, 0xD0 + n]) for n in range(8)) * 2


class Picture(NamedTuple):
    pixels: Array  # (height, width, 1 or 3); uint8, or float32 if the file is deeper
    was_colour: bool = False  # and was turned grey

    @property
    def is_deep(self) -> bool:
        return self.pixels.dtype != np.uint8


class Header(NamedTuple):
    size: Size  # as the image is shown
    is_grey: bool  # False says only that the file could hold colour
    is_deep: bool  # it is decoded with more than 8 bits


def read_header(path: Path, content: bytes) -> Header:
    with explained(path):
        file = open_image(path, content)
    size = file.size[::-1] if file.orientation in _TRANSPOSED else file.size
    return Header(size, file.is_grey, file.is_deep)


def read_samples(path: Path) -> Array:
    with explained(path):
        return open_image(path, content_of(path)).samples()


def read_picture(path: Path, colour: bool = False, deep: DeepScale | None = None) -> Picture:
    """As RGB or as grey, whichever the file holds. Anything transparent is laid on white.

    Without its set's `deep`, a file is judged alone.
    """
    with explained(path):
        file = open_image(path, content_of(path))
        image = file.decode(deep)
        if isinstance(image, Image.Image):
            pixels, was_colour = _from_eight_bits(image, colour)
        else:
            pixels, was_colour = _from_deep(image, colour)
    return Picture(upright(pixels, file.orientation), was_colour)


def upright(pixels: Array, orientation: object) -> Array:
    """A view of stored pixels as they are shown."""
    down, across = (-1 if orientation in flips else 1 for flips in (_UPSIDE_DOWN, _MIRRORED))
    return (pixels.swapaxes(0, 1) if orientation in _TRANSPOSED else pixels)[::down, ::across]


def as_png(pixels: Array, deep: bool = False) -> bytes:
    """A PNG of grey or RGB pixels on `FILE_SCALE`. Missing pixels are black."""
    if deep or pixels.dtype != np.uint8:
        levels = np.clip(np.nan_to_num(pixels), *FILE_SCALE) * (_SIXTEEN_BIT_STEP if deep else 1.0)
        pixels = np.ascontiguousarray(levels.round(), np.uint16 if deep else np.uint8)
    if deep and pixels.ndim == 3:  # which Pillow cannot hold
        from imagecodecs import png_encode

        return bytes(png_encode(pixels))
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


class ImageFile(Protocol):
    """An opened image file, of which only the header has been read."""

    format: str
    size: Size  # as it is stored
    values: int
    orientation: object
    has_frames: bool
    is_grey: bool
    is_deep: bool

    def samples(self) -> Array:
        """(height, width, samples), as they are stored."""

    def decode(self, deep: DeepScale | None) -> Image.Image | Array:
        """An image of 8 bits; or, if it is deeper, (height, width, 1 or 3) from 0 to 1."""


class PillowFile:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.stripped, self.metadata, self._lacks_end = split_metadata(content)
        self.image = image = self._opened(JPEG_END if self._lacks_end else b"")
        self.format, self.size = str(image.format), (image.height, image.width)
        self.values = image.height * image.width * len(image.getbands())
        self.has_frames: bool = getattr(image, "is_animated", False)
        self.is_grey = Image.getmodebase(image.mode) == "L" and image.mode != "P"
        self.is_deep = image.mode[0] in "IF"
        self.orientation: object = None
        with suppress(Exception):
            holder = Image.Image()
            holder.info = image.info | self.metadata
            self.orientation = holder.getexif().get(ExifTags.Base.Orientation)

    def loaded(self) -> Image.Image:
        (image := self.image).load()
        # A decoder fills in for what a JPEG lacks. If it lacks nothing, what follows cannot matter.
        if self._lacks_end and image.tobytes() != self._opened(_JPEG_NOISE + JPEG_END).tobytes():
            raise EOFError("its last scan ends early")
        return image

    def samples(self) -> Array:
        is_16_bits = self.image.mode[0] == "I"  # which Pillow may hold in 32
        return np.atleast_3d(np.asarray(self.loaded(), np.uint16 if is_16_bits else None))

    def decode(self, deep: DeepScale | None) -> Image.Image | Array:
        if not self.is_deep:
            return self.loaded()
        is_clear = (samples := self.samples()) == self.image.info.get("transparency")
        return np.where(is_clear, 1, (deep or DeepScale()).to_unit(samples, 8 * samples.itemsize))

    def _opened(self, end: bytes) -> PillowImage:
        return Image.open(io.BytesIO(self.stripped + end), formats=_PILLOW_FORMATS)


def open_image(path: Path, content: bytes) -> ImageFile:
    file: ImageFile
    if content.startswith(_TIFF_STARTS):
        from corruptbench.formats.image.tiff import Tiff  # slow to import

        file = Tiff(content)
    else:
        file = PillowFile(content)
    check_image_file(path, *file.size)
    check_array(path, [file.values])
    if file.has_frames:
        raise InputError(f"{path}: it holds several frames; save each as a file of its own")
    return file


def _from_eight_bits(image: Image.Image, colour: bool) -> Picture:
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    if image.mode == "L" and not colour:
        return Picture(np.asarray(image)[..., None])
    image = image if image.mode == "RGB" else image.convert("RGB")
    if colour:
        return Picture(np.asarray(image))
    return Picture(np.asarray(image.convert("L"))[..., None], is_colour(np.asarray(image)))


def _from_deep(light: Array, colour: bool) -> Picture:
    pixels = (light.astype(np.float64) * FILE_SCALE.high).astype(np.float32)
    if colour:
        return Picture(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
    return Picture(grey(pixels)[..., None], True) if is_colour(pixels) else Picture(pixels[..., :1])


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd tags, and of sizes that we check
            yield
    except InputError:
        raise
    except OffScale as error:
        raise InputError(f"{path}: {error}") from None
    except Image.DecompressionBombError:
        cause = f"past the limit of {MOST_PIXELS_IN_A_FILE:,} pixels for an image file"
        raise InputError(f"{path}: {cause}") from None
    except UnidentifiedImageError:
        cause = f"cut off, or not an image in a known format ({', '.join(_PILLOW_FORMATS)}, TIFF)"
        raise InputError(f"{path}: {cause}") from None
    except NotImplementedError as error:
        raise InputError(f"{path}: this kind of image cannot be read: {error}") from None
    except Exception as error:  # on a damaged file, decoders raise errors of every class
        raise InputError(f"{path}: the image is cut off or damaged ({error})") from None
