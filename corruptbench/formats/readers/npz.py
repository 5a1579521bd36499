"""NumPy's `.npz`, with the arrays `images`, `labels` and perhaps `groups`."""

import math
import struct
import zipfile
from pathlib import Path

from numpy.lib.format import read_array

from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.limits import check_array, check_count
from corruptbench.formats.readers.arrays import from_arrays, keys_in
from corruptbench.formats.readers.npy import NpyArray, read_header
from corruptbench.formats.readers.on_disk import check_on_disk
from corruptbench.images import Array

_MOST_LOADED_BYTES = 1 << 24
_LOCAL_HEADER = struct.Struct("<26x2H")  # of a zip's member: the lengths of the two fields after it


def read(path: Path, layout: Layout) -> Raw:
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        images, *others = keys_in(path, names, layout)
        pixels = _left_on_disk(path, archive, images) or _loaded(path, archive, images)
        return from_arrays(path, layout, pixels, *(_loaded(path, archive, key) for key in others))


def _loaded(path: Path, archive: zipfile.ZipFile, key: str) -> Array:
    with archive.open(f"{key}.npy") as stream:
        shape, _, dtype = read_header(stream, f"{path}: {key!r}")
        check_count(path, shape[0] if shape else 1)
        check_array(path, shape, dtype.itemsize)
        stream.seek(0)
        return read_array(stream, allow_pickle=False)


def _left_on_disk(path: Path, archive: zipfile.ZipFile, key: str) -> NpyArray | None:
    """`np.savez` does not compress, so a large array can be mapped where it lies in the archive."""
    member = archive.getinfo(f"{key}.npy")
    if member.compress_type != zipfile.ZIP_STORED or member.file_size <= _MOST_LOADED_BYTES:
        return None
    with archive.open(member) as stream:
        shape, is_fortran, dtype = read_header(stream, f"{path}: {key!r}")
        check_on_disk(path, shape)
        if (start := stream.tell()) + math.prod(shape) * dtype.itemsize > member.file_size:
            raise EOFError(f"{key!r} is shorter than its header states")
        while stream.read(_MOST_LOADED_BYTES):  # reading to the end verifies the checksum
            pass
    with path.open("rb") as file:
        file.seek(member.header_offset)
        start += sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))) + file.tell()
    return NpyArray(path, shape, dtype, start, is_fortran)
