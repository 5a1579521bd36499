"""From arrays, under the names and in the shapes that people give them, to labelled images."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import (
    HoldsBothSplits,
    Layout,
    Raw,
    numbered,
    spelled,
    spelled_groups,
)
from corruptbench.formats.limits import check_count
from corruptbench.formats.names import a_few
from corruptbench.images import Array, InMemory

_USUAL_KEYS = {
    "images": ("images", "fea", "x", "data"),
    "labels": ("labels", "label", "gnd", "y", "target"),
    "groups": ("groups", "group"),
}


class Arrays(NamedTuple):
    images: Array
    labels: Array
    groups: Array | None = None


def keys_in(path: Path, names: Collection[str], layout: Layout) -> list[str]:
    """The names of the images, of the labels and, if there are any, of the groups."""
    by_lower_case = {name.lower(): name for name in names}
    found = []
    for what, usual in _USUAL_KEYS.items():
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
            raise (HoldsBothSplits if both else InputError)(
                f"{path}: no array is named {wanted[0] if given else what!r}; "
                f"it holds {a_few(map(repr, names)) or 'none'}; {hint}"
            )
    return found


def from_arrays(path: Path, arrays: Arrays, layout: Layout) -> Raw:
    labels = spelled(_texts(path, arrays.labels, "labels"), path, "label")
    names = None if arrays.groups is None else _texts(path, arrays.groups, "groups")
    groups, pixels = spelled_groups(names, path, len(labels)), arrays.images
    if pixels.dtype.kind not in "buif":
        raise InputError(f"{path}: the images should be numbers, not {pixels.dtype}")
    if not pixels.size:
        raise InputError(f"{path}: it holds no images")
    if pixels.ndim not in (2, 3, 4):
        raise InputError(f"{path}: expected (n, height, width) or (n, pixels), not {pixels.shape}")
    for what, count in (("labels", len(labels)), ("groups", len(groups))):
        if count != len(pixels):
            raise InputError(f"{path}: {count:,} {what}, but images of the shape {pixels.shape}")
    by_columns = layout.order == "columns"
    if pixels.ndim == 2:
        height, width = flat_shape(path, pixels.shape[1], layout)
        pixels = pixels.reshape(-1, *((width, height) if by_columns else (height, width)))
    pixels = _channels_last(path, pixels) if pixels.ndim == 4 else pixels[..., None]
    pixels = pixels.swapaxes(1, 2) if by_columns else pixels
    size = pixels.shape[1], pixels.shape[2]
    if layout.shape not in (None, size):
        raise InputError(f"{path}: the images are {size}, not `shape`; `resize` changes their size")
    return Raw(path, InMemory(pixels), labels, groups, numbered(len(labels)))


def flat_shape(path: Path, pixels: int, layout: Layout) -> tuple[int, int]:
    side = math.isqrt(pixels)
    height, width = layout.shape or (side, side)
    if height * width != pixels or not pixels:
        fault = f"not {height}×{width}" if layout.shape else "which is no square"
        raise InputError(f"{path}: {pixels} pixels an image, {fault}; set `shape: [HEIGHT, WIDTH]`")
    return height, width


def _channels_last(path: Path, pixels: Array) -> Array:
    if pixels.shape[3] not in (1, 3) and pixels.shape[1] in (1, 3):
        pixels = np.moveaxis(pixels, 1, 3)
    if pixels.shape[3] not in (1, 3):
        raise InputError(f"{path}: images of the shape {pixels.shape} need 1 or 3 channels")
    return pixels


def _texts(path: Path, values: Array, what: str) -> list[str]:
    if values.size != max(values.shape, default=1):
        raise InputError(f"{path}: expected one of the {what} for each image, not {values.shape}")
    check_count(path, values.size)
    return [_text(value) for value in values.ravel()]


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    return str(value)
