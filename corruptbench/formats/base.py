"""What a reader is told, and what it gives back."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.limits import MOST_LABEL_CHARACTERS
from corruptbench.images import Array


@dataclass(frozen=True)
class Layout:
    """The settings of `files` that say how to read one file."""

    split: str | None = None  # "train" or "test", for a file that holds both
    shape: tuple[int, int] | None = None
    order: Literal["rows", "columns"] | None = None
    resize: tuple[int, int] | None = None
    images_key: str | None = None
    labels_key: str | None = None
    groups_key: str | None = None


@dataclass(frozen=True, eq=False)
class Raw:
    """Labelled grey images on the file's own scale."""

    path: Path
    pixels: Array  # (n, height, width)
    labels: Array  # (n,) strings
    groups: Array  # (n,) strings; all empty where there are none
    sizes: frozenset[tuple[int, int]]  # those found before resizing
    places: Sequence[str] | None = None  # each image's file or line
    was_colour: bool = False
    from_image_files: bool = False

    def place(self, row: int) -> str:
        return self.places[row] if self.places else f"{self.path}, image {row + 1}"

    def take(self, chosen: Array) -> "Raw":
        return replace(
            self,
            pixels=self.pixels[chosen],
            labels=self.labels[chosen],
            groups=self.groups[chosen],
            places=[self.place(row) for row in np.flatnonzero(chosen).tolist()],
        )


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


class HoldsBothSplits(InputError):
    """One `path` was given for data that is already split."""
