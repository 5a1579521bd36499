"""Where an image file lies: on disk, or in a `.zip`. Both pickle, and open in any process."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from corruptbench.errors import InputError
from corruptbench.formats.limits import check_file_bytes

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError)


class ZipMember(NamedTuple):
    archive: Path
    name: str

    def __str__(self) -> str:
        return f"{self.archive}/{self.name}"


ImagePath: TypeAlias = Path | ZipMember


@contextmanager
def opened(file: ImagePath) -> Iterator[io.BufferedReader | io.BytesIO]:
    try:
        stream = _unpacked(file) if isinstance(file, ZipMember) else _on_disk(file)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from None
    with stream:
        yield stream


def _on_disk(path: Path) -> io.BufferedReader:
    if not path.is_file():  # opening a named pipe would wait for ever
        raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    return path.open("rb")


def _unpacked(member: ZipMember) -> io.BytesIO:
    status = member.archive.stat()
    version = os.getpid(), status.st_ino, status.st_mtime_ns, status.st_size
    try:
        archive = _archive(member.archive.absolute(), version)
        check_file_bytes(member, archive.getinfo(member.name).file_size)
        return io.BytesIO(archive.read(member.name))
    except _ZIP_FAULTS as error:
        raise InputError(f"{member}: it cannot be unpacked ({error})") from None


@lru_cache(maxsize=2)
def _archive(path: Path, version: tuple[int, ...]) -> zipfile.ZipFile:
    """Kept open, since its index is slow to read. A forked process must not share its offset."""
    return zipfile.ZipFile(path)
