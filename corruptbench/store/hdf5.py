"""Named tuples of arrays as plain HDF5: a group a tuple, a checksummed data set an array."""

import io
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import h5py
import numpy as np

from corruptbench.io.atomic import write_whole


class DamagedFile(Exception):
    """The file is not what was written."""


def write(path: Path, header: Mapping[str, Any], content: Mapping[str, Any]) -> None:
    """Write `content`, with `header` as a JSON attribute."""
    # Built in memory, because HDF5 cannot close a file cleanly on a full disk. The 1.10 layout
    # checksums its own metadata, and a fixed-length string is part of that metadata.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", libver=("v110", "v110")) as file:
        file.attrs["header"] = np.bytes_(json.dumps(header))
        for name, value in content.items():
            _put(file, name, value)
    write_whole(path, buffer.getbuffer())


@contextmanager
def reading(path: Path) -> Iterator[tuple[dict[str, Any], h5py.Group]]:
    """Open a file for `get`, and give its header. Any fault in it raises `DamagedFile`."""
    with path.open("rb") as stream:
        try:
            with h5py.File(stream, "r") as file:
                yield json.loads(file.attrs["header"]), file
        except (OSError, KeyError, RuntimeError, OverflowError, json.JSONDecodeError) as error:
            raise DamagedFile(str(error)) from error


def get(node: h5py.Group | h5py.Dataset, kind: Any) -> Any:
    """Read back a value whose type is `kind`."""
    if isinstance(node, h5py.Dataset):
        array = np.asarray(node[()])
        if _checksum(array) != node.attrs["crc32"]:
            raise DamagedFile(f"{node.name} fails its checksum")
        return kind(array) if kind in (int, float, bool) else array
    if get_origin(kind) is list:
        return [get(node[str(index)], get_args(kind)[0]) for index in range(len(node))]
    return kind(**{name: get(node[name], hint) for name, hint in get_type_hints(kind).items()})


def _put(group: h5py.Group, name: str, value: Any) -> None:
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, list | dict):
        child = group.create_group(name)
        for field, item in enumerate(value) if isinstance(value, list) else value.items():
            _put(child, str(field), item)
    else:
        array = np.asarray(value)
        group.create_dataset(name, data=array).attrs["crc32"] = _checksum(array)


def _checksum(array: np.ndarray[Any, Any]) -> int:
    return zlib.crc32(np.ascontiguousarray(array).data)
