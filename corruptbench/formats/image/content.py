"""An image file's bytes. A path may lead into a `.zip`, as in `photos.zip/cat/1.png`."""

import os
import stat
import zipfile
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from corruptbench.errors import InputError
from corruptbench.formats.limits import check_file_bytes

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_NAME_IS_UTF_8 = 0x800


def content_of(path: Path) -> bytes:
    try:
        if not path.exists() and (archive := next(filter(Path.is_file, path.parents), None)):
            file, members = open_zip(archive)
            member = members[path.relative_to(archive).parts]
            check_file_bytes(path, member.file_size)
            return file.read(member)
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # reading a named pipe would wait for ever
            raise InputError(f"{path}: not a file")
        check_file_bytes(path, status.st_size)
        return path.read_bytes()
    except (FileNotFoundError, KeyError):
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except _ZIP_FAULTS as error:
        raise InputError(f"{path}: it cannot be unpacked ({error})") from None


Archive = tuple[zipfile.ZipFile, dict[tuple[str, ...], zipfile.ZipInfo]]


def open_zip(path: Path) -> Archive:
    """The archive, and its files by the parts of their paths."""
    status = path.stat()
    return _opened(path.absolute(), os.getpid(), status.st_ino, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=2)
def _opened(path: Path, *version: int) -> Archive:
    """Kept open, since its index is slow to read. A forked process must not share its offset."""
    file, members = zipfile.ZipFile(path), {}
    for member in (member for member in file.infolist() if not member.is_dir()):
        name = member.filename.replace("\\", "/")
        if not member.flag_bits & _NAME_IS_UTF_8:  # macOS and Linux write UTF-8 without the flag
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        members[tuple(part for part in name.split("/") if part not in ("", "."))] = member
    return file, members
