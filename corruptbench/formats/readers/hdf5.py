"""HDF5, with the data sets `images`, `labels` and perhaps `groups`. The images stay on disk."""

import logging
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.limits import check_array
from corruptbench.formats.readers.arrays import from_arrays, keys_in
from corruptbench.formats.readers.hdf5_storage import array_names, check_stored, open_array
from corruptbench.formats.readers.on_disk import FileArray, check_on_disk
from corruptbench.images import Array

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HDF5Array(FileArray):
    name: str

    def _read(self, indices: Array) -> Array:
        values = np.empty((len(indices), *self.shape[1:]), self.dtype)
        # A slice for each run of rows: the library is slow to read a list of them.
        runs = np.split(np.arange(len(indices)), np.flatnonzero(np.diff(indices) != 1) + 1)
        with h5py.File(self.path, "r") as file:
            stored = open_array(file, self.name, f"{self.path}: {self.name!r}")
            for run in filter(len, runs):
                values[run[0] : run[-1] + 1] = stored[indices[run[0]] : indices[run[-1]] + 1]
        return values


def read(path: Path, layout: Layout) -> Raw:
    with open_file(path) as file:
        images, *others = keys_in(path, list(array_names(file)), layout)
        pixels = _images(path, file, images)
        return from_arrays(path, layout, pixels, *(_names(path, file, key) for key in others))


def open_file(path: Path) -> h5py.File:
    """By name, since the library cannot follow a stream's links to other files."""
    path.open("rb").close()  # for the system's own error, where it cannot be opened
    return h5py.File(path, "r")


def _images(path: Path, file: h5py.File, name: str) -> HDF5Array:
    stored = open_array(file, name, place := f"{path}: {name!r}")
    if stored.dtype.hasobject:
        cause = "holds text, references or rows of varying length"
        raise InputError(f"{place} {cause}; save the images as one array of numbers")
    shape = (*(stored.shape or ()), *stored.dtype.shape)  # an element may itself be an array
    check_on_disk(path, shape)
    check_stored(stored, place)
    holds_images = stored.ndim > 1 and stored.size and stored.dtype.kind in "buif"
    if holds_images and (stored[-1] == stored.fillvalue).all():
        cause = f"its last image is all {stored.fillvalue}, as one that was never written would be"
        log.warning("%s: %s; is the file complete?", place, cause)
    return HDF5Array(path, shape, stored.dtype.base, name)


def _names(path: Path, file: h5py.File, name: str) -> Array:
    stored = open_array(file, name, place := f"{path}: {name!r}")
    if stored.attrs.get("MATLAB_class") in (b"char", b"cell", b"categorical", b"string"):
        raise InputError(f"{place} was written by MATLAB; set `format: mat`")
    if stored.dtype.hasobject and not h5py.check_string_dtype(stored.dtype):
        cause = "holds references or rows of varying length"
        raise InputError(f"{place} {cause}; save one number or text for each image")
    values = whole(stored, place)
    if members := h5py.check_enum_dtype(stored.dtype):
        names = {code: member for member, code in members.items()}
        return np.array([names.get(code, "") for code in values.flat]).reshape(values.shape)
    return values


def whole(stored: h5py.Dataset, place: str) -> Array:
    check_array(place, stored.shape or (), stored.dtype.itemsize)
    check_stored(stored, place)
    return np.asarray(stored[()])
