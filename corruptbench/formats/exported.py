"""One row's folder, as `corrupt --export` writes it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.names import a_few, entries
from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.formats.reading import read_set
from corruptbench.images import Pixels

_ARRAYS, _LISTING = "arrays.npz", "labels.csv"
_START = b"path,label,mask\nimages/"


def is_part_of_export(path: Path) -> bool:
    """The whole export, a row's folder, or that folder's arrays or listing."""
    if path.name in (_ARRAYS, _LISTING) and not path.is_dir():
        return _is_row(path.parent)
    return _is_row(path) or ((path / "index.csv").is_file() and any(map(_is_row, entries(path))))


def _is_row(folder: Path) -> bool:
    with suppress(OSError), (folder / _LISTING).open("rb") as listing:
        return listing.read(len(_START)) == _START
    return False


def read(path: Path, steps: Preprocessing) -> tuple[Raw, Pixels | None]:
    """The exact arrays, unless the listing of 8-bit pictures is asked for; and the masks."""
    folder = path if path.is_dir() else path.parent
    if not _is_row(folder):
        rows = a_few(entry for entry in entries(folder) if _is_row(entry))
        raise InputError(f"{path}: give the folder of one row of this export: {rows}")
    arrays, listing = folder / _ARRAYS, folder / _LISTING
    if path == folder:
        path = arrays if arrays.exists() else listing
    raw = read_set(path, None, Layout(preprocessing=steps))
    if not (folder / "masks").is_dir():
        return raw, None
    masks = read_set(listing, None, Layout(images_key="mask"))
    if masks.pixels.shape[:3] != raw.pixels.shape[:3]:
        shapes = f"{masks.pixels.shape[:3]}, but the images {raw.pixels.shape[:3]}"
        raise InputError(f"{listing}: its masks have the shape {shapes}")
    # Only the pictures' names say which test images these are.
    places = np.array([raw.place(index) for index in range(len(raw))], dtype=object)
    return replace(raw, ids=masks.ids, places=places), masks.pixels
