"""From a path to its format's reader."""

import re
import zipfile
import zlib
from importlib import import_module
from pathlib import Path

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats import FORMATS
from corruptbench.formats.base import Layout, Raw

# What the formats' libraries raise on a file that is not whole.
_FAULTS = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)


def format_of(path: Path) -> str | None:
    if path.is_dir():
        return "folder"
    name = path.name.lower()
    return next((kind for kind, (_, names) in FORMATS.items() if re.search(names, name)), None)


def read_set(path: Path, kind: str | None, layout: Layout) -> Raw:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if (kind := kind or format_of(path)) is None:
        cause = (
            f"the name does not tell its format; set `format` to one of {', '.join(FORMATS)}. "
            "Unpack a tar archive first; save a .npy array, with its labels, as .npz"
        )
        raise InputError(f"{path}: {cause}")
    try:
        raw: Raw = import_module(f"{__package__}.{FORMATS[kind][0]}").read(path, layout)
    except InputError:
        raise
    except _FAULTS as error:
        if isinstance(error, PermissionError | IsADirectoryError):
            raise InputError(f"{error.filename or path}: {error.strerror}") from None
        expected = "zip" if kind == "folder" else kind
        cause = f"cut off, damaged or not in the {expected} format ({error})"
        raise InputError(f"{path}: {cause}") from None
    if len(rows := np.flatnonzero(np.isinf(raw.pixels).any(axis=(1, 2)))):
        raise InputError(f"{raw.place(rows[0])}: a pixel is infinite")
    return raw
