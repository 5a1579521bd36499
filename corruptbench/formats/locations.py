"""Where an image file lies: on disk, or in a `.zip`. Both pickle, and open in any process."""

import os
import stat
import zipfile
import zlib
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


def content_of(file: ImagePath) -> bytes:
    try:
        return _unpacked(file) if isinstance(file, ZipMember) else _on_disk(file)
    except FileNotFoundError:
        raise InputError(f"{file}: no such file") from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from None


def _on_disk(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # reading a named pipe would wait for ever
        raise InputError(f"{path}: not a file")
    check_file_bytes(path, status.st_size)
    return path.read_bytes()


def _unpacked(member: ZipMember) -> bytes:
    status = member.archive.stat()
    version = os.getpid(), status.st_ino, status.st_mtime_ns, status.st_size
    try:
        archive = _archive(member.archive.absolute(), version)
        check_file_bytes(member, archive.getinfo(member.name).file_size)
        return archive.read(member.name)
    except _ZIP_FAULTS as error:
        raise InputError(f"{member}: it cannot be unpacked ({error})") from None


@lru_cache(maxsize=2)
def _archive(path: Path, version: tuple[int, ...]) -> zipfile.ZipFile:
    """Kept open, since its index is slow to read. A forked process must not share its offset."""
    return zipfile.ZipFile(path)
