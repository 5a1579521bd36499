"""HDF5, with the data sets `images`, `labels` and perhaps `groups`."""

from pathlib import Path

import h5py
import numpy as np

from corruptbench.formats.arrays import Arrays, from_arrays, keys_in
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.limits import check_array
from corruptbench.images import Array


def read(path: Path, layout: Layout) -> Raw:
    with path.open("rb") as stream, h5py.File(stream, "r") as file:
        arrays = [whole(path, file[key]) for key in keys_in(path, array_names(file), layout)]
    return from_arrays(path, Arrays(*arrays), layout)


def array_names(file: h5py.File) -> list[str]:
    names: list[str] = []
    file.visit(names.append)
    return [name for name in names if isinstance(file[name], h5py.Dataset)]


def whole(path: Path, stored: h5py.Dataset) -> Array:
    check_array(path, stored.shape or (), stored.dtype.itemsize)
    return np.asarray(stored[()])
