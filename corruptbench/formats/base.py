"""What a reader is told, and what it gives back."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.limits import MOST_LABEL_CHARACTERS
from corruptbench.formats.preprocessing import Preprocessing, Size
from corruptbench.images import Array, Pixels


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
    class_level: int | None = None  # of nested folders, from 1 for the outermost
    partner: Path | None = None  # the other set's file, where the two must be read alike
    reference: Path | None = None  # the data set's first file, whose order of columns counts
    needs_labels: bool = True  # a stored row can do without
    preprocessing: Preprocessing = field(default_factory=Preprocessing)


@dataclass(frozen=True, eq=False)
class FileList:
    """Image files. Bytes hold ImageNet-C's 3.75 million names in far less memory than paths."""

    root: Path
    names: Array  # (n,) bytes: the paths from `root`
    lines: Array | None = None  # (n,) `file:line`, where a CSV file lists them

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Path]:
        return (self.root / os.fsdecode(name) for name in self.names)

    def take(self, indices: Array | slice) -> "FileList":
        lines = None if self.lines is None else self.lines[indices]
        return FileList(self.root, self.names[indices], lines)


@dataclass(frozen=True, eq=False)
class Raw:
    """Labelled images on the file's own scale. `read_set` preprocesses what a reader returns."""

    path: Path
    pixels: Pixels  # (n, height, width, 1 or 3)
    labels: Array  # (n,) strings; all empty where there are none
    groups: Array  # (n,) likewise
    ids: Array  # (n,) strings: an image file's path within its folder, or else a number from 0
    places: Array | None = None  # (n,) each image's file or line, for messages
    files: FileList | None = None  # None for arrays
    deep_files: Sequence[Path] = ()  # a sample of those with more than 8 bits
    sizes: frozenset[Size] = frozenset()  # before preprocessing; of image files, a sample's
    was_colour: bool = False  # and was turned grey
    has_file_scale: bool = False  # image files and bytes run from 0 to 255; other arrays may not

    def __len__(self) -> int:
        return len(self.labels)

    def place(self, index: int) -> str:
        if self.places is not None:
            return str(self.places[index])
        return f"{self.path}, image {int(self.ids[index]) + 1}"

    def take(self, indices: Array | slice) -> "Raw":
        indices = np.arange(len(self))[indices]
        return replace(
            self,
            pixels=self.pixels.take(indices),
            labels=self.labels[indices],
            groups=self.groups[indices],
            ids=self.ids[indices],
            places=None if self.places is None else self.places[indices],
            files=self.files and self.files.take(indices),
        )


def checked_names(names: Iterable[str] | None, path: Path, what: str, count: int) -> Array:
    """Labels or groups as an array. Accents are composed, since macOS stores them apart."""
    result = []
    for number, name in enumerate(names or (), 1):
        if not name:
            raise InputError(f"{path}: image {number} has no {what}")
        if len(name) > MOST_LABEL_CHARACTERS:
            cause = f"is past the limit of {MOST_LABEL_CHARACTERS} characters"
            raise InputError(f"{path}: the {what} of image {number} {cause}")
        result.append(unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode()))
    return np.full(count, "") if names is None else np.array(result, dtype=str)


class HasNoLabels(InputError):
    """The images have no labels, like a competition's test set."""


class HoldsBothSplits(InputError):
    """One `path` was given for data that is already split."""

    def __init__(self, message: str, folders: tuple[str, str] | None = None) -> None:
        super().__init__(message)
        self.folders = folders  # of the training set and of the test set
