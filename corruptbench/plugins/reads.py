"""Watches a running plug-in for files that it reads and that its key does not cover."""

import os
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from corruptbench.io.atomic import file_digest
from corruptbench.plugins.footprint import LIBRARIES

_SYSTEM = (*LIBRARIES, "/dev/", "/etc/", "/proc/", "/sys/", "/usr/share/")
_CODE = (".py", ".pyc", ".nbi", ".nbc")  # keyed apart, or compiled from what is


class _Seen(threading.local):
    opened: dict[str, bool] | None = None  # while a plug-in runs: whether each file was only read
    unkeyed: str | None = None  # such a file, of a plug-in that this thread's task has used


_seen = _Seen()
_opened: dict[str, dict[str, bool]] = {}  # by plug-in, so that each file is looked at once
_unkeyed: dict[str, str] = {}  # by plug-in, for good: what it read may live on in its state


@contextmanager
def watched(plugin: str, covered: Collection[str]) -> Iterator[None]:
    """`plugin` names the code that runs in the block, and `covered` has its files' digests."""
    _listen()
    outer, opened = _seen.opened, _opened.setdefault(plugin, {})
    _seen.opened, known = opened, len(opened)
    try:
        yield
    finally:
        _seen.opened = None
        for path, is_read in list(opened.items())[known:]:
            with suppress(OSError):  # it has gone since
                if is_read and plugin not in _unkeyed and file_digest(Path(path)) not in covered:
                    _unkeyed[plugin] = path
        _seen.opened, _seen.unkeyed = outer, _unkeyed.get(plugin, _seen.unkeyed)


def take_unkeyed() -> str | None:
    """A file that no key covers, and that this thread's work since the last call may rest on."""
    found, _seen.unkeyed = _seen.unkeyed, None
    return found


@cache
def _listen() -> None:
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "sqlite3.connect") or _seen.opened is None:
        return
    if isinstance(name := arguments[0], str | bytes | os.PathLike):
        name = os.fsdecode(name).removeprefix("file:").partition("?")[0]  # SQLite takes URIs
        path = str(Path(name).absolute())
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)
        if not path.startswith(_SYSTEM) and not path.endswith(_CODE):
            _seen.opened.setdefault(path, not writes and Path(path).is_file())
