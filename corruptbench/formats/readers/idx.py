"""IDX, MNIST's format: two zero bytes, a type, a rank, the sizes, then big-endian values."""

import gzip
import math
import struct
from pathlib import Path

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import HasNoLabels, Layout, Raw
from corruptbench.formats.limits import check_array, check_count
from corruptbench.formats.readers.arrays import from_arrays
from corruptbench.images import Array

_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_GZIP_MAGIC = b"\x1f\x8b"


def read(path: Path, layout: Layout) -> Raw:
    """The labels lie beside the images, in a file that is named after them."""
    if "images" not in path.name:
        raise InputError(f"{path}: give the IDX file whose name has `images`, beside its `labels`")
    wanted = path.name.replace("images", "labels").replace("idx3", "idx1")
    beside = [other for other in path.parent.iterdir() if _stem(other.name) == _stem(wanted)]
    if not (files := sorted(filter(Path.is_file, beside))):
        raise HasNoLabels(f"{path}: its labels should lie beside it, as {wanted}")
    return from_arrays(path, layout, read_idx(path), read_idx(files[0]))


def _stem(name: str) -> str:
    """Unpacking on Windows turns `images-idx3-ubyte.gz` into `images.idx3-ubyte`."""
    return name.removesuffix(".gz").replace(".", "-")


def read_idx(path: Path) -> Array:
    """The array in a plain or gzipped file, in this machine's byte order."""
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        magic = stream.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _TYPES or not 0 < magic[3] < 5:
            raise InputError(f"{path}: not an IDX file of 1 to 4 axes; it starts with {magic!r}")
        kind, rank = np.dtype(_TYPES[magic[2]]), magic[3]
        if len(sizes := stream.read(4 * rank)) < 4 * rank:
            raise InputError(f"{path}: cut off in the header, which should hold {rank} sizes")
        shape = struct.unpack(f">{rank}I", sizes)
        check_count(path, shape[0])
        check_array(path, shape)
        body = stream.read((expected := math.prod(shape) * kind.itemsize) + 1)
    if len(body) != expected:
        found = "more follow" if len(body) > expected else f"the file is cut off at {len(body):,}"
        raise InputError(f"{path}: the header promises {shape}, or {expected:,} bytes, but {found}")
    return np.frombuffer(body, kind).astype(kind.newbyteorder("=")).reshape(shape)
