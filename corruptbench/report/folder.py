"""Where output goes: refused before the work if it cannot be written, and replaced all at once."""

import errno
import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from corruptbench.errors import InputError
from corruptbench.io.atomic import replacing


def require_writable(folder: Path, *files: str) -> None:
    """Refuse a folder that cannot be made or written in. Nothing is left behind.

    `files` are names within it that will be replaced, so none may be a folder.
    """
    for path in [folder / name for name in files] or [folder / "file"]:
        try:
            if files and path.is_dir():
                raise IsADirectoryError(errno.EISDIR, f"{path.name} is a folder")
            nearest = next(parent for parent in path.absolute().parents if _is_there(parent))
            # Only a real write finds a full disk, or a share that is mounted read-only.
            with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
                probe.write(b"\0")
        except OSError as error:
            raise InputError(f"{path.parent}: cannot be written ({error.strerror})") from None


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write every file beside its place, and only then rename them, which takes no more disk."""
    with ExitStack() as renames:
        for path, content in files.items():
            temporary = renames.enter_context(replacing(path))
            temporary.write_bytes(content)


def _is_there(path: Path) -> bool:
    try:
        os.lstat(path)
    except FileNotFoundError:
        return False
    return True
