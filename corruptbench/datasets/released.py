"""The public benchmarks' files, laid out as their authors released them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from corruptbench.corruptions.suites import SUITES
from corruptbench.datasets.base import Dataset, Source
from corruptbench.datasets.matching import UNMATCHED, by_name, checked
from corruptbench.datasets.scale import scale_of_image_files, scale_of_row
from corruptbench.datasets.stored import (
    StoredImages,
    StoredRow,
    as_row,
    check_size,
    normalised_like,
)
from corruptbench.errors import InputError
from corruptbench.formats.base import Layout
from corruptbench.formats.names import a_few, entries
from corruptbench.formats.reading import read_set

Rows: TypeAlias = dict[tuple[str, int | None], StoredRow]


@dataclass(frozen=True)
class ReleasedArray(StoredRow):
    """A `.npy` that holds the test set's first images, once for each severity."""

    path: Path
    labels: str  # the file beside it
    severity: int = 1
    severities: int = 1

    def open(self, source: Source, data: Dataset) -> StoredImages:
        if not self.path.with_name(self.labels).is_file():
            raise InputError(f"{self.path}: its labels should lie beside it, as {self.labels}")
        layout = Layout(labels_key=self.labels, preprocessing=data.file_settings.preprocessing)
        raw, test = read_set(self.path, "npy", layout), data.whole_test
        check_size(raw, data)
        count, rest = divmod(len(raw), self.severities)
        if rest:
            cause = f"should be the same test images at each of {self.severities} severities"
            raise InputError(f"{self.path}: its {len(raw):,} images {cause}")
        # Every severity is checked, since a file that was cut short has other bounds for each.
        found = np.arange(len(raw)) % count
        checked(raw, np.where(found < len(test), found, UNMATCHED), test)
        kept = np.arange(min(count, len(test)))
        raw = raw.take((self.severity - 1) * count + kept)
        scale = scale_of_image_files(data) if raw.has_file_scale else scale_of_row(raw, data)
        return normalised_like(as_row(raw, kept, scale, data), source)


@dataclass(frozen=True)
class ReleasedFolder(StoredRow):
    """`<wnid>/<file>.JPEG`, named as the test images are, and already resized and cropped."""

    path: Path

    def open(self, source: Source, data: Dataset) -> StoredImages:
        steps = replace(data.file_settings.preprocessing, resize=None, crop=None)
        raw, test = read_set(self.path, "folder", Layout(preprocessing=steps)), data.whole_test
        check_size(raw, data, "; ImageNet-C's were made with `resize: 256` and `crop: 224`")
        found = checked(raw, by_name(raw, test), test)
        if (found == UNMATCHED).all():
            cause = f"no file is named like a test image: {raw.ids[0]} against {test.ids[0]}"
            raise InputError(f"{self.path}: {cause}")
        # A test set may be a sample of the release, so the other files need no warning.
        raw, found = raw.take(found != UNMATCHED), found[found != UNMATCHED]
        return normalised_like(as_row(raw, found, scale_of_image_files(data), data), source)


def find_suite(suite: str, path: Path) -> Rows:
    """What a released folder, or its parent, holds: by name and severity. No pixel is read."""
    if not path.is_dir():
        cause = "unpack it, and give the folder" if path.exists() else "no such folder"
        raise InputError(f"{path}: {cause}")
    rows_in, example = _LAYOUTS[suite]
    names, severities = [*SUITES[suite].scored, *SUITES[suite].tuning], SUITES[suite].severities
    folders = [entry for entry in entries(path) if entry.is_dir()]
    named = [folder for folder in folders if _letters(folder.name) == _letters(suite)]
    for choices in ([path], named, folders):
        held = {folder: rows for folder in choices if (rows := rows_in(folder, names, severities))}
        if len(held) > 1:
            raise InputError(f"{path}: give one of {a_few(folder.name for folder in held)}")
        if held:
            return held.popitem()[1]
    raise InputError(f"{path}: it holds none of the files of {suite}, such as {example}")


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _cifar10_c(folder: Path, names: list[str], severities: tuple[int, ...]) -> Rows:
    return {
        (name, severity): ReleasedArray(file, "labels.npy", severity, len(severities))
        for name in names
        if (file := folder / f"{name}.npy").is_file()
        for severity in severities
    }


def _mnist_c(folder: Path, names: list[str], severities: tuple[int, ...]) -> Rows:
    return {
        (name, None): ReleasedArray(file, "test_labels.npy")
        for name in ("identity", *names)
        if (file := folder / name / "test_images.npy").is_file()
    }


def _imagenet_c(folder: Path, names: list[str], severities: tuple[int, ...]) -> Rows:
    """It comes as an archive for each family, and each may be unpacked into a folder of its own."""
    return {
        (name, severity): ReleasedFolder(found)
        for name in names
        for severity in severities
        for archive in ("noise", "blur", "weather", "digital", "extra", "")
        if (found := folder / archive / name / str(severity)).is_dir()
    }


_LAYOUTS: dict[str, tuple[Callable[[Path, list[str], tuple[int, ...]], Rows], str]] = {
    "cifar10-c": (_cifar10_c, "fog.npy"),
    "imagenet-c": (_imagenet_c, "fog/1/n01440764/ILSVRC2012_val_00000293.JPEG"),
    "mnist-c": (_mnist_c, "fog/test_images.npy"),
}
