"""From arrays, under the names and in the shapes that people give them, to labelled images."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import HasNoLabels, HoldsBothSplits, Layout, Raw, checked_names
from corruptbench.formats.limits import check_count
from corruptbench.formats.names import a_few
from corruptbench.formats.readers.on_disk import Axes, FileArray, OnDisk
from corruptbench.images import Array, InMemory

USUAL_KEYS = {
    "images": ("images", "fea", "x", "data"),
    "labels": ("labels", "label", "gnd", "y", "target"),
    "groups": ("groups", "group"),
}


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


def from_arrays(
    path: Path,
    layout: Layout,
    images: Array | FileArray,
    labels: Array | None,
    groups: Array | None = None,
) -> Raw:
    if images.dtype.kind not in "buif":
        raise InputError(f"{path}: the images should be real numbers, not {images.dtype}")
    if not math.prod(shape := images.shape):
        raise InputError(f"{path}: it holds no images")
    if len(shape) not in (2, 3, 4):
        raise InputError(f"{path}: expected (n, height, width) or (n, pixels), not {shape}")
    check_count(path, shape[0])
    labels, groups = _names(path, labels, "label", shape), _names(path, groups, "group", shape)
    axes, indices = _axes_of(path, shape, layout), np.arange(shape[0])
    if layout.shape not in (None, size := axes.image_shape[:2]):
        raise InputError(f"{path}: the images are {size}, not `shape`; `resize` changes their size")
    ids = indices.astype(f"U{len(str(shape[0]))}")
    if isinstance(images, FileArray):
        return Raw(path, OnDisk(images, indices, axes), labels, groups, ids)
    return Raw(path, InMemory(axes.arrange(images)), labels, groups, ids)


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


def _names(path: Path, values: Array | None, what: str, images: tuple[int, ...]) -> Array:
    """Labels or groups as text, for images of this shape."""
    if values is None:
        return checked_names(None, path, what, images[0])
    if values.size != max(values.shape, default=1):
        raise InputError(f"{path}: expected one of the {what}s for each image, not {values.shape}")
    if values.dtype.kind not in "buifSUOT":
        raise InputError(f"{path}: the {what}s should be numbers or text, not {values.dtype}")
    if values.size != images[0]:
        raise InputError(f"{path}: {values.size:,} {what}s, but images of the shape {images}")
    names = []
    for number, value in enumerate(values.ravel(), 1):
        if isinstance(value, np.ndarray):
            raise InputError(f"{path}: the {what} of image {number} is several values")
        try:
            names.append(_text(value))
        except UnicodeDecodeError:
            raise InputError(f"{path}: the {what} of image {number} is not UTF-8 text") from None
    return checked_names(names, path, what, len(names))


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    return str(value)
