"""MATLAB's `.mat`, versions 4 to 7.3. A flat image runs column by column, as `I(:)` gives it."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatlabOpaque, MatReadError, MatReadWarning

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.limits import check_array, check_count
from corruptbench.formats.readers.arrays import from_arrays, keys_in
from corruptbench.formats.readers.hdf5 import open_file, whole
from corruptbench.formats.readers.hdf5_storage import array_names, member_of
from corruptbench.images import Array

_CONVERT = "which only MATLAB reads; convert it with `cellstr` or `double`, and save again"


def read(path: Path, layout: Layout) -> Raw:
    images, labels, *groups = (_version_7_3 if h5py.is_hdf5(path) else _version_5)(path, layout)
    if images.dtype.kind == "O" and images.size and isinstance(images.flat[0], np.ndarray):
        images = _stacked(path, images)
    # MATLAB stacks images along the last axis, but a table of flat ones has one in each row.
    elif images.shape[-1] == labels.size and (images.ndim > 2 or len(images) != labels.size):
        images = np.moveaxis(images, -1, 0)
    if images.ndim == 2:
        layout = replace(layout, order=layout.order or "columns")
    return from_arrays(path, layout, images, labels, *groups)


def _stacked(path: Path, cells: Array) -> Array:
    """A cell array with an image in each cell."""
    images = list(cells.ravel(order="F"))
    for number, image in enumerate(images, 1):
        if np.shape(image) != images[0].shape:
            sizes = f"{np.shape(image) or 'none'}, but the first has {images[0].shape}"
            raise InputError(f"{path}: the image in cell {number} has the size {sizes}")
    return np.stack([image.ravel() if 1 in image.shape[:2] else image for image in images])


def _cells(contents: list[Array], shape: tuple[int, ...]) -> Array:
    """A cell with one value gives that value, and an empty one gives no text."""
    cells = np.empty(len(contents), dtype=object)
    for index, content in enumerate(contents):
        cells[index] = content if content.size > 1 else content.item() if content.size else ""
    return cells.reshape(shape)


def _version_5(path: Path, layout: Layout) -> list[Array]:
    try:
        variables, has_objects = _variables(path, layout)
    except (MatReadError, IndexError, TypeError) as error:
        raise InputError(f"{path}: cut off, damaged or not in the mat format ({error})") from None
    try:
        keys = keys_in(path, variables, layout)
    except InputError as error:
        if not has_objects:
            raise
        cause = f"It also holds a categorical, string or other object, {_CONVERT}"
        raise type(error)(f"{error}. {cause}") from None
    return [_plain(variables[key], f"{path}: {key!r}") for key in keys]


def _variables(path: Path, layout: Layout) -> tuple[dict[str, Any], bool]:
    """Each by its name, or as `struct/field`; and whether there are objects, which have none."""
    wanted = None
    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
        wanted = keys_in(path, shapes, layout)
    except TypeError:  # SciPy cannot list a file that holds an object
        shapes = {}
    except InputError:  # they may be the fields of a struct
        pass
    for name in wanted or shapes:
        check_array(path, shapes[name])
    with warnings.catch_warnings(action="ignore", category=MatReadWarning):
        content = loadmat(path, variable_names=wanted)
    variables: dict[str, Any] = {}
    for name, value in content.items():
        if name.startswith("__") or isinstance(value, MatlabOpaque):
            continue
        if type(value) is np.ndarray and value.dtype.names and value.size == 1:
            variables |= {f"{name}/{field}": value[field].item() for field in value.dtype.names}
        else:
            variables[name] = value
    return variables, any(isinstance(value, MatlabOpaque) for value in content.values())


def _plain(value: Any, place: str) -> Array:
    if sparse.issparse(value):
        check_array(place, value.shape)
        return value.toarray()
    if type(value) is not np.ndarray or value.dtype.names:
        raise InputError(f"{place} holds a struct or an object, {_CONVERT}")
    if value.dtype.kind == "U":  # the rows of a character matrix are padded with spaces
        return np.char.rstrip(value)
    if value.dtype.kind == "O":
        return _cells([_plain(cell, place) for cell in value.flat], value.shape)
    return value


def _version_7_3(path: Path, layout: Layout) -> list[Array]:
    with open_file(path) as file:
        places = {key: f"{path}: {key!r}" for key in keys_in(path, list(array_names(file)), layout)}
        return [_variable(member_of(file, key, place), place) for key, place in places.items()]


def _variable(stored: h5py.Dataset | h5py.Group, place: str, depth: int = 0) -> Array:
    kind = np.asarray(stored.attrs.get("MATLAB_class", ""), dtype=str).item()
    if "MATLAB_sparse" in stored.attrs:
        return _dense(stored, place)
    if isinstance(stored, h5py.Group) or _is_object(stored, kind):
        raise InputError(f"{place} holds a {kind or 'struct'}, {_CONVERT}")
    if stored.attrs.get("MATLAB_empty"):  # its values are then its sizes
        return np.empty((0, 0))
    value = whole(stored, place).T
    if kind == "char":
        rows = np.atleast_2d(value).astype("<u2")
        return np.array([row.tobytes().decode("utf-16-le").rstrip("\0 ") for row in rows])
    if h5py.check_ref_dtype(stored.dtype):  # a cell array, or one field of an array of structs
        check_count(place, value.size)
        if depth > 1 or not all(value.flat):
            raise InputError(f"{place} holds cells within cells, or cells that were never written")
        contents = [_variable(stored.file[cell], place, depth + 1) for cell in value.flat]
        return _cells(contents, value.shape)
    return np.atleast_1d(value)


def _is_object(stored: h5py.Dataset, kind: str) -> bool:
    """Its values only point into a store whose format is not published."""
    plain = ("", "double", "single", "logical", "char", "cell", "canonical empty")
    return not (kind in plain or kind.startswith(("int", "uint")))


def _dense(stored: h5py.Group, place: str) -> Array:
    starts = whole(stored["jc"], place)
    shape = int(stored.attrs["MATLAB_sparse"]), len(starts) - 1
    check_array(place, shape)
    if "data" not in stored:
        return np.zeros(shape)
    values, rows = whole(stored["data"], place), whole(stored["ir"], place)
    matrix = sparse.csc_array((values, rows.astype(int), starts.astype(int)), shape)
    matrix.check_format()
    return matrix.toarray()
