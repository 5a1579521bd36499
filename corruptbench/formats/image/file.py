"""One image file as upright pixels, from 0 (black) to 255 (white) at any bit depth."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, Protocol

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from corruptbench.errors import InputError
from corruptbench.formats.image.metadata import JPEG_END, parted
from corruptbench.formats.image.wide_samples import OffScale, WideScale
from corruptbench.formats.limits import MOST_PIXELS_IN_A_FILE, check_array, check_image_file
from corruptbench.formats.locations import ImagePath, content_of
from corruptbench.formats.preprocessing import Size, is_colour, luma
from corruptbench.images import Array, PixelScale

FILE_SCALE = PixelScale(0.0, 255.0)

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SIXTEEN_BIT_STEP = 257

# EXIF's orientations, as what sets each upright: swap the axes, then step along rows and columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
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
    is_wide: bool  # floats, or integers of 32 bits or more


def read_header(path: ImagePath, content: bytes) -> Header:
    with explained(path):
        file = open_image(path, content)
        swaps, _, _ = upright_steps(file)
        size = (file.size[1], file.size[0]) if swaps else file.size
        return Header(size, file.is_grey, file.is_wide)


def read_samples(path: ImagePath) -> Array:
    with explained(path):
        return open_image(path, content_of(path)).samples()


def read_picture(path: ImagePath, colour: bool = False, wide: WideScale | None = None) -> Picture:
    """As RGB or as grey, whichever the file holds. Anything transparent is laid on white.

    Without its set's `wide`, a file is judged alone.
    """
    with explained(path):
        file = open_image(path, content_of(path))
        image = file.decode(colour, wide)
        if isinstance(image, Image.Image):
            pixels, was_colour = _from_eight_bits(image, colour)
        else:
            pixels, was_colour = _from_deep(image, colour)
    swaps, down, across = upright_steps(file)
    return Picture((pixels.swapaxes(0, 1) if swaps else pixels)[::down, ::across], was_colour)


def as_png(pixels: Array, deep: bool = False) -> bytes:
    """A PNG of grey or RGB pixels on `FILE_SCALE`. Missing pixels are black."""
    levels = np.clip(np.nan_to_num(pixels), *FILE_SCALE) * (_SIXTEEN_BIT_STEP if deep else 1)
    if deep and levels.ndim == 3:  # which Pillow cannot hold
        from imagecodecs import png_encode

        return bytes(png_encode(np.ascontiguousarray(levels.round(), dtype=np.uint16)))
    buffer = io.BytesIO()
    Image.fromarray(levels.round().astype(np.uint16 if deep else np.uint8)).save(buffer, "PNG")
    return buffer.getvalue()


class ImageFile(Protocol):
    """An opened image file, of which only the header has been read."""

    size: Size  # as it is stored
    values: int
    orientation: object
    has_frames: bool
    is_grey: bool
    is_wide: bool

    def samples(self) -> Array: ...

    def decode(self, colour: bool, wide: WideScale | None) -> Image.Image | Array:
        """An image of 8 bits; or, if it is deeper, (height, width, 1 or 3) from 0 to 1."""


class PillowFile:
    def __init__(self, content: bytes) -> None:
        self._bytes, notes, self._lacks_end = parted(content)
        self.image = image = self._ending_with(JPEG_END if self._lacks_end else b"")
        self.size = image.height, image.width
        self.values = image.height * image.width * len(image.getbands())
        self.has_frames: bool = getattr(image, "is_animated", False)
        self.is_grey = Image.getmodebase(image.mode) == "L" and image.mode != "P"
        self.is_wide = image.mode == "F"
        self.orientation: object = None
        with suppress(Exception):
            holder = Image.Image()
            holder.info = image.info | notes
            self.orientation = holder.getexif().get(ExifTags.Base.Orientation)

    def samples(self) -> Array:
        return np.atleast_3d(np.asarray(self.image))

    def decode(self, colour: bool, wide: WideScale | None) -> Image.Image | Array:
        image = self.image
        # A decoder fills in for what a JPEG lacks. If it lacks nothing, what follows cannot matter.
        if (
            self._lacks_end
            and image.tobytes() != self._ending_with(_JPEG_NOISE + JPEG_END).tobytes()
        ):
            raise EOFError("its last scan ends early")
        if self.is_wide:
            return (wide or WideScale()).light(self.samples())
        if image.mode.startswith("I"):
            grey = self.samples()
            return np.where(grey == image.info.get("transparency"), 1, grey / (2**16 - 1))
        return image

    def _ending_with(self, end: bytes) -> Image.Image:
        return Image.open(io.BytesIO(self._bytes + end), formats=_PILLOW_FORMATS)


def open_image(path: ImagePath, content: bytes) -> ImageFile:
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


def upright_steps(file: ImageFile) -> tuple[bool, int, int]:
    return next((v for k, v in _UPRIGHT.items() if k == file.orientation), (False, 1, 1))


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
    return Picture(luma(pixels), True) if is_colour(pixels) else Picture(pixels[..., :1])


@contextmanager
def explained(path: ImagePath) -> Iterator[None]:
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
