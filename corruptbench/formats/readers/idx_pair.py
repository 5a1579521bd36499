"""An IDX file of images, and beside it the file of labels that is named after it."""

import gzip
import struct
from pathlib import Path

from corruptbench.errors import InputError
from corruptbench.formats.base import HasNoLabels, Layout, Raw
from corruptbench.formats.limits import check_array, check_count
from corruptbench.formats.readers.arrays import Arrays, from_arrays
from corruptbench.formats.readers.idx import read_idx
from corruptbench.images import Array


def read(path: Path, layout: Layout) -> Raw:
    if "images" not in path.name:
        raise InputError(f"{path}: give the IDX file whose name has `images`, beside its `labels`")
    wanted = path.name.replace("images", "labels").replace("idx3", "idx1")
    beside = [other for other in path.parent.iterdir() if _stem(other.name) == _stem(wanted)]
    if not (files := sorted(filter(Path.is_file, beside))):
        raise HasNoLabels(f"{path}: its labels should lie beside it, as {wanted}")
    return from_arrays(path, Arrays(_checked(path), _checked(files[0])), layout)


def _stem(name: str) -> str:
    """Unpacking on Windows turns `images-idx3-ubyte.gz` into `images.idx3-ubyte`."""
    return name.removesuffix(".gz").replace(".", "-")


def _checked(path: Path) -> Array:
    with path.open("rb") as file:
        zipped = file.peek(2).startswith(b"\x1f\x8b")
        header = (gzip.GzipFile(fileobj=file) if zipped else file).read(20)
    rank = header[3] if len(header) == 20 and header.startswith(b"\0\0") else 0
    if 0 < rank <= 4:
        shape = struct.unpack_from(f">{rank}I", header, 4)
        check_count(path, shape[0])
        check_array(path, shape)
    elif rank:
        raise InputError(f"{path}: an array of images has 2 to 4 axes, not {rank}")
    return read_idx(path)
