"""Channels, resizing and cropping: one lazy step between any file and a data set."""

import hashlib
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from PIL import Image

from corruptbench.errors import InputError
from corruptbench.formats.limits import check_image_file
from corruptbench.images import Array, Pixels, chunks

Size: TypeAlias = tuple[int, int]  # height, width

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)  # ITU-R BT.601


@dataclass(frozen=True)
class Preprocessing:
    """Sizes are rounded as torchvision's `Resize` and `CenterCrop` round them."""

    colour: bool = False  # RGB, or else grey, whichever the file holds
    resize: int | Size | None = None  # the short side, or the height and width
    crop: Size | None = None
    keeps_finished: bool = False  # an image of the final size has been through this already

    @property
    def channels(self) -> int:
        return 3 if self.colour else 1

    @property
    def final_size(self) -> Size | None:
        """None where it depends on the image."""
        return self.crop or (self.resize if isinstance(self.resize, tuple) else None)

    def resized_size(self, size: Size) -> Size:
        if self.resize is None or (self.keeps_finished and size == self.final_size):
            return size
        if isinstance(self.resize, tuple):
            return self.resize
        return size[0] * self.resize // min(size), size[1] * self.resize // min(size)

    def size_after(self, size: Size, place: object) -> Size:
        resized = self.resized_size(size)
        check_image_file(place, *max(size, resized))
        if self.crop and (self.crop[0] > resized[0] or self.crop[1] > resized[1]):
            cause = "{}×{} pixels are too few for a `crop` of {}×{}".format(*resized, *self.crop)
            raise InputError(f"{place}: {cause}; `resize` enlarges an image")
        return self.crop or resized

    def resize_and_crop(self, image: Array) -> Array:
        """Of one (height, width, channels) image."""
        height, width = size = self.resized_size(image.shape[:2])
        if size != image.shape[:2]:
            image = _resized(image, size)
        if self.crop is None:
            return image
        top, left = round((height - self.crop[0]) / 2), round((width - self.crop[1]) / 2)
        return image[top : top + self.crop[0], left : left + self.crop[1]]


@dataclass(frozen=True, eq=False)
class Preprocessed:
    source: Pixels
    steps: Preprocessing
    size: Size
    has_colour: bool  # without it the channels are equal, and one of them is the exact grey

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape[0], *self.size, self.steps.channels

    def take(self, rows: Array) -> "Preprocessed":
        return replace(self, source=self.source.take(rows))

    def read(self) -> Array:
        # The source's images may be far larger than ours, so they come in chunks of their own.
        parts = [self._of(self.source.take(rows).read()) for rows in chunks(self.source.shape)]
        return np.concatenate(parts) if parts else np.empty(self.shape, dtype=np.float32)

    def digest(self) -> str:
        return hashlib.sha256(f"{self.source.digest()} {self.steps}".encode()).hexdigest()

    def _of(self, images: Array) -> Array:
        if not self.steps.colour:
            images = luma(images) if self.has_colour else images[..., :1]
        elif images.shape[3] == 1:
            images = images.repeat(3, axis=3)
        if self.steps.resize or self.steps.crop:
            images = np.stack([self.steps.resize_and_crop(image) for image in images])
        return images


def is_colour(channels_last: Array) -> bool:
    first, *others = np.moveaxis(channels_last, -1, 0)
    return not all(np.array_equal(first, other, equal_nan=True) for other in others)


def luma(images: Array) -> Array:
    """(..., 3) to (..., 1)."""
    red, green, blue = (images[..., i : i + 1] * weight for i, weight in enumerate(_LUMA))
    return red + green + blue


def _resized(image: Array, size: Size) -> Array:
    """Pillow's bilinear filter averages when it shrinks, and never overshoots."""
    if image.dtype == np.uint8 and image.shape[2] == 3:  # rounded, as networks saw it in training
        return _bilinear(image, size)
    planes = np.moveaxis(image, 2, 0).astype(np.float32)
    return np.dstack([_bilinear(plane, size) for plane in planes])


def _bilinear(pixels: Array, size: Size) -> Array:
    return np.asarray(Image.fromarray(pixels).resize(size[::-1], Image.Resampling.BILINEAR))
