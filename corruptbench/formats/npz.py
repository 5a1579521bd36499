"""NumPy's `.npz`, with the arrays `images`, `labels` and perhaps `groups`."""

import zipfile
from pathlib import Path

from numpy.lib import format as npy

from corruptbench.errors import InputError
from corruptbench.formats.arrays import Arrays, from_arrays, keys_in
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.limits import check_array, check_count
from corruptbench.images import Array


def read(path: Path, layout: Layout) -> Raw:
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        arrays = [_array(path, archive, key) for key in keys_in(path, names, layout)]
    return from_arrays(path, Arrays(*arrays), layout)


def _array(path: Path, archive: zipfile.ZipFile, key: str) -> Array:
    with archive.open(f"{key}.npy") as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = header(stream)
        if dtype.hasobject:
            raise InputError(
                f"{path}: {key!r} holds pickled Python objects, which could run code; save "
                "images as one array of numbers, and labels with `.astype(str)`"
            )
        check_count(path, shape[0] if shape else 1)
        check_array(path, shape, dtype.itemsize)
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)
