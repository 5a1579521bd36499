"""What a reader is told, and what it gives back."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.limits import MOST_LABEL_CHARACTERS
from corruptbench.formats.preprocessing import Preprocessing, Size
from corruptbench.images import Array, Pixels, PixelScale


@dataclass(frozen=True)
class Layout:
    """The settings of `files` that say how to read one file."""

    split: str | None = None  # "train" or "test", for a file that holds both
    shape: tuple[int, int] | None = None
    expected_shape: tuple[int, int] | None = None  # of flat images, where no `shape` is given
    order: Literal["rows", "columns"] | None = None
    images_key: str | None = None
    labels_key: str | None = None
    groups_key: str | None = None
    zero_based: bool | None = None  # of LIBSVM's indices
    partner: Path | None = None  # the other set's file, where the two must be read alike
    reference: Path | None = None  # the data set's first file, whose order of columns counts
    scale: PixelScale | None = None
    preprocessing: Preprocessing = field(default_factory=Preprocessing)


@dataclass(frozen=True, eq=False)
class Raw:
    """Labelled images on the file's own scale. `read_set` preprocesses what a reader returns."""

    path: Path
    pixels: Pixels  # (n, height, width, 1 or 3)
    labels: Array  # (n,) strings
    groups: Array  # (n,) strings; all empty where there are none
    ids: Array  # (n,) strings: a picture's path within its folder, or else its number from 0
    places: Sequence[str] | None = None  # each image's file or line
    sizes: frozenset[Size] = frozenset()  # before preprocessing; of image files, a sample's
    was_colour: bool = False  # and was turned grey
    type_scale: PixelScale | None = None  # of image files and bytes; other numbers state none
    from_image_files: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    def place(self, row: int) -> str:
        return self.places[row] if self.places else f"{self.path}, image {int(self.ids[row]) + 1}"

    def take(self, rows: Array | slice) -> "Raw":
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            pixels=self.pixels.take(rows),
            labels=self.labels[rows],
            groups=self.groups[rows],
            ids=self.ids[rows],
            places=[self.places[row] for row in rows.tolist()] if self.places else None,
        )


def numbered(count: int) -> Array:
    """The ids of images that have no names."""
    return np.arange(count).astype(f"U{len(str(count))}")


def spelled(names: Iterable[str], path: Path, what: str) -> Array:
    """Labels or groups as an array. Accents are composed, since macOS stores them apart."""
    result = []
    for row, name in enumerate(names, 1):
        if not name:
            raise InputError(f"{path}: image {row} has no {what}")
        if len(name) > MOST_LABEL_CHARACTERS:
            cause = f"is past the limit of {MOST_LABEL_CHARACTERS} characters"
            raise InputError(f"{path}: the {what} of image {row} {cause}")
        result.append(unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode()))
    return np.array(result, dtype=str)


def spelled_groups(names: Iterable[str] | None, path: Path, count: int) -> Array:
    return np.full(count, "") if names is None else spelled(names, path, "group")


class HasNoLabels(InputError):
    """As a competition's test images have none."""


class HoldsBothSplits(InputError):
    """One `path` was given for data that is already split."""

    def __init__(self, message: str, folders: tuple[str, str] | None = None) -> None:
        super().__init__(message)
        self.folders = folders  # of the training set and of the test set
