"""NumPy's `.npy`: images that stay on disk, and their labels in a file beside them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO, Literal

import numpy as np
from numpy.lib import format as npy

from corruptbench.errors import InputError
from corruptbench.formats.base import HasNoLabels, Layout, Raw
from corruptbench.formats.limits import check_array
from corruptbench.formats.readers.arrays import USUAL_KEYS, from_arrays
from corruptbench.formats.readers.on_disk import FileArray, check_on_disk
from corruptbench.images import Array


@dataclass(frozen=True)
class NpyArray(FileArray):
    """The map is dropped after each read, or its pages would add up in the resident memory."""

    offset: int
    is_fortran: bool

    def _read(self, indices: Array) -> Array:
        order: Literal["F", "C"] = "F" if self.is_fortran else "C"
        mapped = np.memmap(self.path, self.dtype, "r", self.offset, self.shape, order)
        return np.asarray(mapped[indices])


def read(path: Path, layout: Layout) -> Raw:
    if layout.images_key is not None:
        raise InputError(f"{path}: a .npy file holds one array, so `images_key` names nothing")
    images = open_npy(path)
    if not layout.needs_labels:
        file = _file_beside(path, "labels", Layout())
        labels = _load(file)
        # A plain `labels.npy` of another length belongs to another file of the folder.
        is_plain = file is not None and file.stem.lower() in USUAL_KEYS["labels"]
        is_ours = labels is not None and (labels.shape[:1] == images.shape[:1] or not is_plain)
        return from_arrays(path, layout, images, labels if is_ours else None)
    labels, groups = (_load(_file_beside(path, what, layout)) for what in ("labels", "groups"))
    if labels is None:
        raise HasNoLabels(
            f"{path}: found no labels beside it; save them as "
            f"{_usual_names(path, 'labels')[0]}, or name their file with `labels_key`"
        )
    return from_arrays(path, layout, images, labels, groups)


def open_npy(path: Path) -> NpyArray:
    """Only the header is read."""
    try:
        with path.open("rb") as stream:
            shape, is_fortran, dtype = read_header(stream, str(path))
            offset = stream.tell()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    check_on_disk(path, shape)
    needed, found = math.prod(shape) * dtype.itemsize, path.stat().st_size - offset
    if found < needed:
        cause = f"its header states {shape}, or {needed:,} bytes, but {found:,} follow"
        raise InputError(f"{path}: cut off; {cause}")
    if found > needed:
        cause = "more follows its first array; save all the images in one call of `np.save`"
        raise InputError(f"{path}: {cause}")
    return NpyArray(path, shape, dtype, offset, is_fortran)


def _load(path: Path | None) -> Array | None:
    if path is None:
        return None
    array = open_npy(path)
    check_array(path, array.shape, array.dtype.itemsize)
    return np.load(path, allow_pickle=False)


def read_header(
    stream: IO[bytes], place: str
) -> tuple[tuple[int, ...], bool, np.dtype[np.generic]]:
    try:
        is_first_version = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, is_fortran, dtype = header(stream)
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(f"{place}: cut off, damaged or not in the npy format ({error})") from None
    if dtype.hasobject:
        raise InputError(
            f"{place} holds pickled Python objects, which could run code; save images as one "
            "array of numbers, and labels with `.astype(str)`"
        )
    return shape, is_fortran, dtype


def _file_beside(path: Path, what: str, layout: Layout) -> Path | None:
    """The file of the `labels` or `groups` that belong to these images."""
    if (given := getattr(layout, f"{what}_key")) is not None:
        name = given.replace("{split}", layout.split or "{split}")
        file = path.parent / (name if name.lower().endswith(".npy") else f"{name}.npy")
        if not file.is_file():
            raise InputError(f"{path}: `{what}_key` names {file}, but there is no such file")
        return file
    beside = {file.name.lower(): file for file in path.parent.iterdir() if file.name != path.name}
    found = [beside[name] for name in _usual_names(path, what) if name in beside]
    is_shared = layout.partner is not None and layout.partner.parent == path.parent
    if found and found[0].stem.lower() in USUAL_KEYS[what] and is_shared and layout.partner != path:
        raise InputError(
            f"{path}: {found[0].name} may belong to it or to {layout.partner}; "
            f"name the file {_usual_names(path, what)[0]}, or give it as `{what}_key`"
        )
    return found[0] if found else None


def _usual_names(path: Path, what: str) -> list[str]:
    """`test_labels.npy` for `test_images.npy` or `test.npy`, `y_test.npy` for `X_test.npy`."""
    stem, keys = path.stem.lower(), USUAL_KEYS[what]
    images = "|".join([*USUAL_KEYS["images"], "image", "imgs", "img"])
    word = rf"(?<![a-z])({images})(?![a-z])|^x(?=train|test|val)|(?:(?<=train)|(?<=test))x$"
    forms = [re.sub(word, "\0", stem, count=1), f"{stem}_\0", f"{stem}-\0", f"\0_{stem}", "\0"]
    return [form.replace("\0", key) + ".npy" for form in forms if "\0" in form for key in keys]
