"""MATLAB's `.mat`, versions 5 and 7.3. A flat image runs column by column, as `I(:)` gives it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from corruptbench.errors import InputError
from corruptbench.formats.arrays import Arrays, from_arrays, keys_in
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.hdf5 import array_names, whole
from corruptbench.formats.limits import check_array
from corruptbench.images import Array


def read(path: Path, layout: Layout) -> Raw:
    images, labels, *groups = (_version_7_3 if h5py.is_hdf5(path) else _version_5)(path, layout)
    # MATLAB stacks images along the last axis, but a table of flat ones has one in each row.
    if images.shape[-1] == labels.size and (images.ndim > 2 or len(images) != labels.size):
        images = np.moveaxis(images, -1, 0)
    if images.ndim == 2:
        layout = replace(layout, order=layout.order or "columns")
    return from_arrays(path, Arrays(images, labels, *groups), layout)


def _version_5(path: Path, layout: Layout) -> list[Array]:
    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
        keys = keys_in(path, shapes, layout)
        for key in keys:
            check_array(path, shapes[key])
        content = loadmat(path, variable_names=keys)
    except (MatReadError, IndexError, TypeError) as error:
        raise InputError(f"{path}: cut off, damaged or not in the mat format ({error})") from None
    return [_plain(content[key]) for key in keys]


def _plain(value: Any) -> Array:
    if sparse.issparse(value):
        return value.toarray()
    if value.dtype.kind == "U":  # the rows of a character matrix are padded with spaces
        return np.char.rstrip(value)
    if value.dtype.kind == "O" and all(cell.size == 1 for cell in value.flat):
        return np.array([cell.item() for cell in value.flat], dtype=object)
    return value


def _version_7_3(path: Path, layout: Layout) -> list[Array]:
    with path.open("rb") as stream, h5py.File(stream, "r") as file:
        names = [name for name in array_names(file) if not name.startswith("#")]
        return [_variable(path, file[key]) for key in keys_in(path, names, layout)]


def _variable(path: Path, stored: h5py.Dataset, is_in_cell: bool = False) -> Array:
    value, kind = whole(path, stored).T, stored.attrs.get("MATLAB_class")
    if kind == b"char":
        rows = np.atleast_2d(value).astype("<u2")
        return np.array([row.tobytes().decode("utf-16-le").rstrip("\0 ") for row in rows])
    if kind == b"cell" and not is_in_cell:
        cells = [_variable(path, stored.file[reference], True) for reference in value.flat]
        if all(cell.size == 1 for cell in cells):
            return np.array([cell.item() for cell in cells], dtype=object)
    return value
