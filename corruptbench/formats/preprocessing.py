"""Channels, resizing and cropping: one lazy step between any file and a data set."""

import hashlib
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.limits import check_image_file
from corruptbench.images import FILE_SCALE, Array, Pixels, PixelScale, chunks, grey
from corruptbench.io.normalising import Normalisation
from corruptbench.io.resizing import Size as Size
from corruptbench.io.resizing import centre, cropped_size, resized, resized_size


@dataclass(frozen=True)
class Preprocessing:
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

    def keeping_shapes(self) -> "Preprocessing":
        """The same resolution, without the stretch that gives all images one shape."""
        is_stretch = isinstance(self.resize, tuple) and not self.crop
        return replace(self, resize=int(np.min(self.resize or 0))) if is_stretch else self

    def resized_size(self, size: Size) -> Size:
        is_finished = self.keeps_finished and size == self.final_size
        return size if is_finished else resized_size(size, self.resize)

    def size_after(self, size: Size, place: object) -> Size:
        check_image_file(place, *max(size, self.resized_size(size)))
        try:
            return cropped_size(self.resized_size(size), self.crop)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def resize_and_crop(self, image: Array) -> Array:
        """Of one (height, width, channels) image."""
        size = self.resized_size(image.shape[:2])
        return resized(image, size)[centre(size, self.crop or size)]


class FileSettings(NamedTuple):
    """A stored row is read with them, and a model file keeps them for `classify`."""

    file_scale: PixelScale  # the data set's values for an image file's black and white
    preprocessing: Preprocessing = Preprocessing()
    normalise: Normalisation | None = None

    def to_file(self, pixels: Array) -> Array:
        return FILE_SCALE.denormalise(self.file_scale.normalise(pixels))


@dataclass(frozen=True, eq=False)
class Preprocessed:
    source: Pixels
    steps: Preprocessing
    size: Size
    has_colour: bool  # without it the channels are equal, and one of them is the exact grey

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape[0], *self.size, self.steps.channels

    def take(self, indices: Array) -> "Preprocessed":
        return replace(self, source=self.source.take(indices))

    def read(self) -> Array:
        # The source's images may be far larger than ours, so they come in chunks of their own.
        parts = [self._of(self.source.take(some).read()) for some in chunks(self.source.shape)]
        return np.concatenate(parts) if parts else np.empty(self.shape, dtype=np.float32)

    def digest(self) -> str:
        return hashlib.sha256(f"{self.source.digest()} {self.steps}".encode()).hexdigest()

    def _of(self, images: Array) -> Array:
        if not self.steps.colour:
            images = grey(images)[..., None] if self.has_colour else images[..., :1]
        elif images.shape[3] == 1:
            images = images.repeat(3, axis=3)
        if self.steps.resize or self.steps.crop:
            images = np.stack([self.steps.resize_and_crop(image) for image in images])
        return images


def is_colour(channels_last: Array, tolerance: float = 0) -> bool:
    planes = np.moveaxis(channels_last, -1, 0)
    return bool((reduce(np.fmax, planes) > reduce(np.fmin, planes) + np.float32(tolerance)).any())
