"""From a path to its format's reader."""

import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from itertools import islice
from pathlib import Path

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats import FORMATS
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.limits import check_set
from corruptbench.formats.preprocessing import Preprocessed, Preprocessing, is_colour
from corruptbench.images import chunks
from corruptbench.io.table import read_lines

# What the formats' libraries raise on a file that is not whole.
_FAULTS = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)


def format_of(path: Path) -> str | None:
    if path.is_dir():
        return "folder"
    name = path.name.lower()
    if re.search(r"\.txt(\.gz|\.bz2)?$", name) and _is_table(path):
        return "csv"
    return next((kind for kind, (_, names) in FORMATS.items() if re.search(names, name)), None)


def _is_table(path: Path) -> bool:
    """Whether a text file has cells, and not LIBSVM's `index:value`."""
    with suppress(*_FAULTS):  # which are reported when it is read
        top = "".join(islice(read_lines(path), 100))
        has_cells = re.search(r"(?m)^(?!#)(?=.*\d) *\S+?[,;| \t]+\S", top)
        return bool(has_cells) and not re.search(r"(?m)^\s*[^\s,;]+[ \t]+(qid|\d+):", top)
    return False


def read_set(path: Path, kind: str | None, layout: Layout) -> Raw:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if (kind := kind or format_of(path)) is None:
        cause = (
            f"the name does not tell its format; set `format` to one of {', '.join(FORMATS)}. "
            "Unpack a tar archive first"
        )
        raise InputError(f"{path}: {cause}")
    try:
        raw: Raw = import_module(f"{__package__}.readers.{FORMATS[kind][0]}").read(path, layout)
    except InputError:
        raise
    except _FAULTS as error:
        if isinstance(error, PermissionError | IsADirectoryError):
            raise InputError(f"{error.filename or path}: {error.strerror}") from None
        expected = "zip" if kind == "folder" else kind
        cause = f"cut off, damaged or not in the {expected} format ({error})"
        raise InputError(f"{path}: {cause}") from None
    return raw if raw.files else preprocessed(raw, layout.preprocessing)


def preprocessed(raw: Raw, steps: Preprocessing) -> Raw:
    """Images of one size, as `steps` make them. Nothing is resized until it is read."""
    pixels, (_, height, width, channels) = raw.pixels, raw.pixels.shape
    own = height, width
    size = steps.size_after(own, raw.path)
    check_set(raw.path, len(raw), size)
    has_colour = channels > steps.channels and any(
        is_colour(pixels.take(indices).read()) for indices in chunks(pixels.shape)
    )
    is_bytes = pixels.take(np.arange(1)).read().dtype == np.uint8
    raw = replace(raw, sizes=frozenset([own]), has_file_scale=is_bytes)
    if (channels, own, own) != (steps.channels, steps.resized_size(own), size):
        pixels = Preprocessed(pixels, steps, size, has_colour)
    return replace(raw, pixels=pixels, was_colour=has_colour)
