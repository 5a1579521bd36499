"""From arrays, under the names and in the shapes that people give them, to labelled images."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import (
    HasNoLabels,
    HoldsBothSplits,
    Layout,
    Raw,
    numbered,
    spelled,
    spelled_groups,
)
from corruptbench.formats.limits import check_count
from corruptbench.formats.names import a_few
from corruptbench.formats.readers.on_disk import Axes, FileArray, OnDisk
from corruptbench.images import Array, InMemory, Pixels

USUAL_KEYS = {
    "images": ("images", "fea", "x", "data"),
    "labels": ("labels", "label", "gnd", "y", "target"),
    "groups": ("groups", "group"),
}


class Arrays(NamedTuple):
    images: Array | FileArray
    labels: Array
    groups: Array | None = None


def keys_in(path: Path, names: Collection[str], layout: Layout) -> list[str]:
    """The names of the images, of the labels and, if there are any, of the groups."""
    by_lower_case = {name.lower(): name for name in names}
    found = []
    for what, usual in USUAL_KEYS.items():
        given = getattr(layout, f"{what}_key")
        if given is not None:
            wanted = [given.replace("{split}", layout.split or "{split}").lstrip("/")]
        else:
            forms = ("{split}/{key}", "{key}_{split}", "{split}_{key}", "{key}")
            wanted = [form.format(split=layout.split, key=key) for key in usual for form in forms]
        matches = [key if key in names else by_lower_case.get(key) for key in wanted]
        if name := next(filter(None, matches), None):
            found.append(name)
        elif given is not None or what != "groups":
            both = any("train" in name for name in names) and layout.split is None
            hint = "give it as both `train` and `test`" if both else f"set `{what}_key`"
            fault = HasNoLabels if what == "labels" else InputError
            raise (HoldsBothSplits if both else fault)(
                f"{path}: no array is named {wanted[0] if given else what!r}; "
                f"it holds {a_few(map(repr, names)) or 'none'}; {hint}"
            )
    return found


def from_arrays(path: Path, arrays: Arrays, layout: Layout) -> Raw:
    labels = names_in(path, arrays.labels, "label")
    if arrays.groups is None:
        groups = spelled_groups(None, path, len(labels))
    else:
        groups = names_in(path, arrays.groups, "group")
    _check_images(path, arrays.images)
    for what, count in (("labels", len(labels)), ("groups", len(groups))):
        if count != (shape := arrays.images.shape)[0]:
            raise InputError(f"{path}: {count:,} {what}, but images of the shape {shape}")
    return Raw(path, pixels_of(path, arrays.images, layout), labels, groups, numbered(len(labels)))


def pixels_of(path: Path, images: Array | FileArray, layout: Layout) -> Pixels:
    _check_images(path, images)
    axes = _axes_of(path, images.shape, layout)
    if layout.shape not in (None, size := axes.image_shape[:2]):
        raise InputError(f"{path}: the images are {size}, not `shape`; `resize` changes their size")
    if isinstance(images, FileArray):
        return OnDisk(images, np.arange(images.shape[0]), axes)
    return InMemory(axes.arrange(images))


def _check_images(path: Path, images: Array | FileArray) -> None:
    if images.dtype.kind not in "buif":
        raise InputError(f"{path}: the images should be real numbers, not {images.dtype}")
    if not math.prod(images.shape):
        raise InputError(f"{path}: it holds no images")
    if len(images.shape) not in (2, 3, 4):
        raise InputError(f"{path}: expected (n, height, width) or (n, pixels), not {images.shape}")


def _axes_of(path: Path, shape: tuple[int, ...], layout: Layout) -> Axes:
    one, by_columns = shape[1:], layout.order == "columns"
    if len(one) == 1:
        one = flat_shape(path, one[0], layout)[:: -1 if by_columns else 1]
    if len(one) == 2:
        one = (*one, 1)
    if one[2] not in (1, 3) and one[0] not in (1, 3):
        raise InputError(f"{path}: images of the shape {shape} need 1 or 3 channels")
    down, across, channel = (0, 1, 2) if one[2] in (1, 3) else (1, 2, 0)
    return Axes(one, (across, down, channel) if by_columns else (down, across, channel))


def flat_shape(path: Path, pixels: int, layout: Layout) -> tuple[int, int]:
    side = math.isqrt(pixels)
    height, width = layout.shape or layout.expected_shape or (side, side)
    if height * width != pixels or not pixels:
        fault = f"not {height}×{width}" if layout.shape else "which is no square"
        fault += "; set `shape: [HEIGHT, WIDTH]`"
        if layout.expected_shape:
            fault = f"but the test images are {height}×{width}"
        raise InputError(f"{path}: {pixels} pixels an image, {fault}")
    return height, width


def names_in(path: Path, values: Array, what: str) -> Array:
    """Labels or groups as text."""
    if values.size != max(values.shape, default=1):
        raise InputError(f"{path}: expected one of the {what}s for each image, not {values.shape}")
    if values.dtype.kind not in "buifSUOT":
        raise InputError(f"{path}: the {what}s should be numbers or text, not {values.dtype}")
    check_count(path, values.size)
    names = []
    for number, value in enumerate(values.ravel(), 1):
        if isinstance(value, np.ndarray):
            raise InputError(f"{path}: the {what} of image {number} is several values")
        try:
            names.append(_text(value))
        except UnicodeDecodeError:
            raise InputError(f"{path}: the {what} of image {number} is not UTF-8 text") from None
    return spelled(names, path, what)


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    return str(value)
