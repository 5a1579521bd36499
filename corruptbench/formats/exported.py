"""One row's folder, as `corrupt --export` writes it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.arrays import pixels_of
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.names import a_few, entries
from corruptbench.formats.npz import read_named
from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.formats.reading import read_set
from corruptbench.formats.table import open_table
from corruptbench.images import Pixels

_ARRAYS, _LISTING = "arrays.npz", "labels.csv"


def is_part_of_export(path: Path) -> bool:
    """The whole export, a row's folder, or that folder's arrays or listing."""
    if path.name in (_ARRAYS, _LISTING) and not path.is_dir():
        return _is_row(path.parent)
    return _is_row(path) or ((path / "index.csv").is_file() and any(map(_is_row, entries(path))))


def _is_row(folder: Path) -> bool:
    return (folder / _LISTING).is_file() and (
        (folder / "masks").is_dir() or (folder / _ARRAYS).is_file()
    )


def read(path: Path, steps: Preprocessing) -> tuple[Raw, Pixels | None]:
    """The exact arrays and their masks, unless the listing of 8-bit pictures is asked for."""
    folder, layout = path if path.is_dir() else path.parent, Layout(preprocessing=steps)
    if not _is_row(folder):
        rows = a_few(str(entry) for entry in entries(folder) if _is_row(entry))
        raise InputError(f"{path}: give the folder of one row of this export: {rows}")
    arrays, listing = folder / _ARRAYS, folder / _LISTING
    if path == listing or (path == folder and not arrays.exists()):
        return read_set(listing, "csv", layout), None
    raw, masks = read_set(arrays, "npz", layout), read_named(arrays, "masks")
    with open_table(listing, ["path"]) as table:  # the pictures are named by their test images
        column = table.require("path")
        ids = np.array([table.text(line, column) for line in table.lines])
    if len(ids) != len(raw):
        raise InputError(f"{listing}: it lists {len(ids):,} images, but {_ARRAYS} has {len(raw):,}")
    if masks is not None and masks.shape[:3] != raw.pixels.shape[:3]:
        raise InputError(f"{arrays}: masks of the shape {masks.shape} do not fit the images")
    places = [f"{arrays}, image {number + 1}" for number in range(len(raw))]
    raw = replace(raw, ids=ids, places=places)
    return raw, None if masks is None else pixels_of(arrays, masks, Layout())
