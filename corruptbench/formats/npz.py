"""NumPy's `.npz`, with the arrays `images`, `labels` and perhaps `groups`."""

import zipfile
from pathlib import Path

from numpy.lib.format import read_array

from corruptbench.formats.arrays import Arrays, from_arrays, keys_in
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.limits import check_array, check_count
from corruptbench.formats.npy import read_header
from corruptbench.images import Array


def read(path: Path, layout: Layout) -> Raw:
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        arrays = [_array(path, archive, key) for key in keys_in(path, names, layout)]
    return from_arrays(path, Arrays(*arrays), layout)


def _array(path: Path, archive: zipfile.ZipFile, key: str) -> Array:
    with archive.open(f"{key}.npy") as stream:
        shape, _, dtype = read_header(stream, f"{path}: {key!r}")
        check_count(path, shape[0] if shape else 1)
        check_array(path, shape, dtype.itemsize)
        stream.seek(0)
        return read_array(stream, allow_pickle=False)
