"""Rows that someone else damaged: files that hold a version of each test image."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.datasets.base import Dataset, Source
from corruptbench.datasets.files import Files
from corruptbench.datasets.matching import UNMATCHED, by_name, originals
from corruptbench.datasets.normalising import normalised
from corruptbench.datasets.order import first_out_of_order
from corruptbench.datasets.scale import scale_of_row
from corruptbench.errors import InputError
from corruptbench.formats import exported
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.names import report_left_out
from corruptbench.formats.readers.image_files import judge_depth
from corruptbench.formats.reading import format_of, read_set
from corruptbench.images import Array, Images, Pixels, PixelScale
from corruptbench.settings import SettingError


class StoredImages(NamedTuple):
    images: Images  # with the test set's shape, classes and groups
    positions: Array  # ascending: the image of `data.test` of which each is the damaged version
    masks: Pixels | None = None
    image_files: Iterable[Path] = ()


class StoredRow:
    """A subclass is a frozen dataclass that says where the files are."""

    def open(self, source: Source, data: Dataset) -> StoredImages:
        raise NotImplementedError


@dataclass(frozen=True)
class Stored(StoredRow):
    """Damaged test images from your own files, in any format that `test` takes."""

    path: Path
    scale: tuple[float, float] | None = None  # black and white, if not the test set's

    def __post_init__(self) -> None:
        if self.scale is not None and self.scale[0] >= self.scale[1]:
            raise SettingError(("scale",), "should be [black, white], with black the lower")

    def open(self, source: Source, data: Dataset) -> StoredImages:
        steps, masks = data.file_settings.preprocessing, None
        if is_export := exported.is_part_of_export(self.path):
            # These went through the data set's steps before they were damaged.
            steps = replace(steps, resize=None, crop=None)
            raw, masks = exported.read(self.path, steps)
        else:
            raw = self._read(source, data)
        check_size(raw, data)
        # Deep files are read as the data set's are, unless the row states its own scale.
        stated = self.scale or (source.scale if isinstance(source, Files) else None)
        (raw,), in_its_units = judge_depth([raw], stated and PixelScale(*stated))
        found = originals(raw, data)
        if is_export and not (raw.files or self.scale):
            scale = data.scale
        else:
            scale = scale_of_row(raw, data, in_its_units if self.scale else None)
        row = as_row(raw, found, scale, data, masks)
        if not raw.labels[0] and UNMATCHED in by_name(raw, data.whole_test):
            _check_order(raw.path, row, data)
        return row if is_export else normalised_like(row, source)

    def _read(self, source: Source, data: Dataset) -> Raw:
        kind, layout = format_of(self.path), Layout(split="test")
        steps, size = data.file_settings.preprocessing, data.test.shape[:2]
        if isinstance(source, Files) and (own := source.test or source.path):
            kind, size = kind or source.format, source.shape or size
            if kind == (source.format or format_of(own)):
                layout = replace(source.layout("test"), partner=own if kind == "libsvm" else None)
        layout = replace(layout, preprocessing=steps, expected_shape=size, needs_labels=False)
        return read_set(self.path, kind, layout)


@dataclass(frozen=True)
class Originals(StoredRow):
    """The test images of which other rows hold the damaged versions."""

    of: tuple[StoredRow, ...]

    def open(self, source: Source, data: Dataset) -> StoredImages:
        positions = np.empty(0, dtype=int)
        for row in self.of:
            if len(positions) < len(data.test):
                positions = np.union1d(positions, row.open(source, data).positions)
        return StoredImages(data.test.take(positions), positions)


def _check_order(path: Path, row: StoredImages, data: Dataset) -> None:
    if (start := first_out_of_order(row.images, data.test.take(row.positions))) is not None:
        raise InputError(
            f"{path}: it has no labels, and from image {start + 1:,} on its pixels do not match "
            "the test images in their order. Is an image missing, or are they sorted otherwise? "
            "If the damage hides the likeness, save the labels with them"
        )


def check_size(raw: Raw, data: Dataset, advice: str = "") -> None:
    if (size := raw.pixels.shape[1:3]) != data.test.shape[:2]:
        sizes = "it is {}×{}, but the test images are {}×{}".format(*size, *data.test.shape)
        raise InputError(f"{raw.place(0)}: {sizes}{advice}")


def as_row(
    raw: Raw, found: Array, scale: PixelScale, data: Dataset, masks: Pixels | None = None
) -> StoredImages:
    """`found` has each image's index in the whole test set."""
    report_left_out(raw.path, "as named like no test image", raw.ids[found == UNMATCHED].tolist())
    _, positions, indices = np.intersect1d(data.test_positions, found, return_indices=True)
    if not len(indices):
        raise InputError(f"{raw.path}: it has none of the images that `test_limit` keeps")
    # A suite has 75 rows, which should not each copy the ids.
    test = data.test if len(indices) == len(data.test) else data.test.take(positions)
    images = replace(test, pixels=raw.pixels.take(indices), scale=scale)
    return StoredImages(images, positions, masks and masks.take(indices), raw.files or ())


def normalised_like(row: StoredImages, source: Source) -> StoredImages:
    """A damaged file can only be brought to its own contrast, as `classify` does it."""
    if source.normalise is None:
        return row
    return row._replace(images=normalised(row.images, source.normalise))
