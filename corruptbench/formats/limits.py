"""How large the user's data may be. Readers ask here before they take the memory."""

import math
from collections.abc import Sequence

from corruptbench.errors import InputError

MOST_PIXELS_IN_A_FILE = 80_000_000  # one image, before it is cropped
MOST_FILE_BYTES = 2_000_000_000  # one image file
MOST_PIXELS = 512 * 512  # one image, after resizing and cropping
MOST_IMAGES = 1_000_000
MOST_VALUES = 500_000_000  # held in memory at once; a set that is read by chunks may be larger
MOST_LABEL_CHARACTERS = 255


def check_image_file(place: object, height: int, width: int) -> None:
    if height * width > MOST_PIXELS_IN_A_FILE:
        raise InputError(
            f"{place}: {height}×{width} pixels is past the limit of "
            f"{MOST_PIXELS_IN_A_FILE:,} for one image"
        )


def check_file_bytes(place: object, size: int) -> None:
    if size > MOST_FILE_BYTES:
        raise InputError(f"{place}: past the limit of {MOST_FILE_BYTES:,} bytes for an image file")


def check_count(place: object, images: int) -> None:
    if images > MOST_IMAGES:
        raise InputError(f"{place}: past the limit of {MOST_IMAGES:,} images a set")


def check_array(place: object, shape: Sequence[int], item_bytes: int = 8) -> None:
    if math.prod(shape) * max(item_bytes, 8) > 8 * MOST_VALUES:
        sizes = "×".join(f"{size:,}" for size in shape)
        raise InputError(f"{place}: {sizes} values is past the limit of {MOST_VALUES:,} in memory")


def check_set(place: object, images: int, shape: Sequence[int]) -> None:
    """`shape` is one image's height and width, after any resizing."""
    check_count(place, images)
    if math.prod(shape) > MOST_PIXELS:
        raise InputError(
            f"{place}: images of {'×'.join(map(str, shape))} pixels are past the limit of "
            f"{MOST_PIXELS:,}; shrink them with a setting such as `resize: [40, 40]`, "
            "or `resize: 256` with `crop: 224`"
        )
