"""IDX, MNIST's format: two zero bytes, a type, a rank, the sizes, then big-endian values."""

import gzip
import math
import struct
import zlib
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array

_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 24


def read_idx(path: Path) -> Array:
    """The array in an IDX file, plain or gzipped, in this machine's byte order."""
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(_GZIP_MAGIC)
            return _parse(gzip.GzipFile(fileobj=file) if zipped else file, path)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the gzip stream is cut off or damaged ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _parse(stream: BufferedIOBase, path: Path) -> Array:
    magic = stream.read(4)
    if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _TYPES or magic[3] == 0:
        raise InputError(f"{path}: not an IDX file; it starts with {magic!r}")
    kind, rank = np.dtype(_TYPES[magic[2]]), magic[3]
    sizes = stream.read(4 * rank)
    if len(sizes) < 4 * rank:
        raise InputError(f"{path}: cut off in the header, which should hold {rank} sizes")
    shape = struct.unpack(f">{rank}I", sizes)
    expected = math.prod(shape) * kind.itemsize

    # In chunks, so that a false header cannot claim more memory than the file fills.
    body = bytearray()
    while len(body) <= expected and (chunk := stream.read(_CHUNK_BYTES)):
        body += chunk
    if len(body) != expected:
        found = "more follow" if len(body) > expected else f"the file is cut off at {len(body):,}"
        raise InputError(f"{path}: the header promises {shape}, or {expected:,} bytes, but {found}")
    try:
        return np.frombuffer(body, kind).astype(kind.newbyteorder("="), copy=False).reshape(shape)
    except ValueError as error:
        raise InputError(f"{path}: no array can have the header's shape ({error})") from None
