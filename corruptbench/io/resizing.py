"""Resizing and cropping, rounded as torchvision's `Resize` and `CenterCrop` round them."""

from typing import Literal, TypeAlias

import numpy as np
from PIL import Image

from corruptbench.errors import InputError
from corruptbench.images import Array

Size: TypeAlias = tuple[int, int]  # height, width
Filter: TypeAlias = Literal["bilinear", "bicubic"]


def resized_size(size: Size, resize: int | Size | None) -> Size:
    """One number is the length of the short side."""
    if isinstance(resize, int):
        return size[0] * resize // min(size), size[1] * resize // min(size)
    return resize or size


def cropped_size(size: Size, crop: Size | None) -> Size:
    if crop and (crop[0] > size[0] or crop[1] > size[1]):
        cause = "{}×{} pixels are too few for a `crop` of {}×{}".format(*size, *crop)
        raise InputError(f"{cause}; `resize` enlarges an image")
    return crop or size


def centre(size: Size, crop: Size) -> tuple[slice, slice]:
    top, left = round((size[0] - crop[0]) / 2), round((size[1] - crop[1]) / 2)
    return slice(top, top + crop[0]), slice(left, left + crop[1])


def resized(image: Array, size: Size, filter: Filter = "bilinear") -> Array:
    """Of one (height, width, channels) image. Pillow's filters average when they shrink."""

    def resample(pixels: Array) -> Array:
        picture = Image.fromarray(pixels)
        return np.asarray(picture.resize(size[::-1], Image.Resampling[filter.upper()]))

    if size == image.shape[:2]:
        return image
    if image.dtype == np.uint8 and image.shape[2] == 3:  # rounded, as networks saw it in training
        return resample(image)
    return np.dstack([resample(plane) for plane in np.moveaxis(image, 2, 0).astype(np.float32)])
