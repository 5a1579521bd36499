"""What a data set is."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from corruptbench.datasets.normalising import normalised
from corruptbench.datasets.subsets import first_images
from corruptbench.errors import InputError
from corruptbench.formats.preprocessing import FileSettings, Preprocessing
from corruptbench.images import Array, Images, InMemory, Pixels, PixelScale
from corruptbench.io.downloads import Fetch, RemoteFile
from corruptbench.io.normalising import Normalisation
from corruptbench.keys.fingerprint import code_of, key_of
from corruptbench.settings import Count

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Dataset:
    train: Images | None  # on the scale of `test`, and with its `classes`, which are strings
    test: Images
    checksums: Mapping[str, str] = field(default_factory=dict)  # SHA-256s, for the provenance
    # For `file_settings`; each is None where the images themselves say it all.
    file_scale: PixelScale | None = None
    preprocessing: Preprocessing | None = None
    normalise: Normalisation | None = None
    # Where `test_limit` or `copies` leave images out: the whole test set, and those that are kept.
    limited_from: tuple[Images, Array] | None = None
    copies: tuple[int, ...] = ()  # in the whole test set: the images that repeat another
    copies_of: str = "training"  # which images they repeat
    tests_on_training_images: bool = False
    train_files: Iterable[Path] = ()  # the image files, whatever the limits; none for arrays
    test_files: Iterable[Path] = ()

    def require_unseen_test(self, column: str) -> None:
        if self.tests_on_training_images:
            raise InputError(
                f"{column} is trained, and every test image is a copy of a training image; give "
                "`test` other images, or give one set as `path`, which is then split"
            )

    @property
    def copies_note(self) -> str | None:
        what = f"test images that are copies of {self.copies_of} images"
        return f"Left out: {len(self.copies):,} {what}." if self.copies else None

    @property
    def scale(self) -> PixelScale:
        return self.test.scale

    @property
    def file_settings(self) -> FileSettings:
        steps = self.preprocessing or Preprocessing(colour=self.test.shape[2] > 1)
        return FileSettings(self.file_scale or self.scale, steps, self.normalise)

    @property
    def has_groups(self) -> bool:
        return bool((self.train or self.test).groups.any())

    @property
    def whole_test(self) -> Images:
        return self.limited_from[0] if self.limited_from else self.test

    @property
    def test_positions(self) -> Array:
        return self.limited_from[1] if self.limited_from else np.arange(len(self.test))

    # Keys hash content, so a file's name or date recomputes nothing.
    @cached_property
    def train_key(self) -> str | None:
        train = self.train
        if train is None:
            return None
        return key_of(pixels_key(train), train.scale, train.labels, train.groups)

    @cached_property
    def test_key(self) -> str:
        test = self.test
        return key_of(pixels_key(test), test.scale, test.groups, self.test_positions)


@dataclass(frozen=True, kw_only=True)
class Source:
    """A subclass is a frozen dataclass of settings. A `Path` is relative to the config."""

    test_limit: Count | None = None
    train_limit: Count | None = None
    normalise: Normalisation | None = None

    remote_files: ClassVar[tuple[RemoteFile, ...]] = ()

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        """Read the data, given a verified copy of each of `remote_files`, by name."""
        raise NotImplementedError

    def departure(self) -> str | None:
        """How these settings leave the protocol of the set's published figures, if they do."""
        limits = {"test": self.test_limit, "training": self.train_limit}
        cut = " and ".join(f"{limit:,} {what} images" for what, limit in limits.items() if limit)
        return f"the data set is cut to {cut}." if cut else None

    def unsplit(self) -> "Source":
        """The source that also trains on the images that it would hold out, for a saved model."""
        return self

    def open(self, fetch: Fetch) -> Dataset:
        """The data, with the settings that every kind takes applied."""
        data = self.load({file.name: fetch(file) for file in self.remote_files})
        checksums = {**data.checksums, **{file.name: file.sha256 for file in self.remote_files}}
        data = replace(data, checksums=checksums, normalise=self.normalise)
        train, test = data.train, data.test
        if train is not None and self.train_limit is not None:
            train = train.take(first_images(train, self.train_limit))
            if len(absent := np.delete(train.classes, train.labels)):
                raise InputError(
                    f"dataset.train_limit: the first {len(train):,} training images have none "
                    f"of the class {str(absent[0])!r}"
                )
        if self.normalise is not None:
            train = train and normalised(train, self.normalise)
            test = normalised(test, self.normalise)
        kept = first_images(test, self.test_limit)
        if data.copies_note:
            log.warning("%s", data.copies_note)
            kept = kept[~np.isin(kept, data.copies)]
        if len(kept) == len(test):
            return replace(data, train=train, test=test)
        return replace(data, train=train, test=test.take(kept), limited_from=(test, kept))


def pixels_key(images: Images) -> str:
    """Lazy pixels are made in the worker, so the code of each step counts with the content."""
    code = []
    step: Pixels | None = images.pixels
    while step is not None and not isinstance(step, InMemory):
        code.append(code_of(type(step)))
        step = getattr(step, "source", None)
    return "".join([images.digest, *code])


def image_set(
    pixels: Array, labels: Array, classes: Array, scale: PixelScale, groups: Array | None = None
) -> Images:
    """`pixels` are (n, height, width) or (n, height, width, 3), and `labels` index `classes`."""
    values = InMemory(pixels[..., None] if pixels.ndim == 3 else pixels)
    groups = np.zeros(len(labels)) if groups is None else groups
    ids = np.arange(len(labels)).astype(str)
    return Images(
        values, scale, labels.astype(np.int64), classes.astype(str), groups.astype(np.int64), ids
    )
