"""The user's own images, from files in any of the formats."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Lt

from corruptbench.datasets.base import Dataset, Source
from corruptbench.datasets.copies import first_copies
from corruptbench.datasets.file_scale import black_and_white, check_same_scale, kept_if_small
from corruptbench.datasets.limiting import first_images
from corruptbench.datasets.splitting import held_out
from corruptbench.errors import InputError, unknown
from corruptbench.formats import FORMATS
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.image.file import FILE_SCALE
from corruptbench.formats.names import a_few, natural
from corruptbench.formats.pictures import ImageFiles, files_behind, read_alike
from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.formats.reading import read_set
from corruptbench.images import Array, Images, PixelScale
from corruptbench.io.downloads import Fetch
from corruptbench.settings import Count, Natural, SettingError, settings_of

_LOSSY_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".gif")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Files(Source):
    """Your own images: `train` and `test`, `test` alone, or one `path` to split."""

    path: Path | None = None
    train: Path | None = None
    test: Path | None = None
    test_share: Annotated[float, Gt(0), Lt(1)] = 0.25
    seed: Natural = 0
    format: str | None = None
    shape: tuple[Count, Count] | None = None
    order: Literal["rows", "columns"] | None = None
    resize: Count | tuple[Count, Count] | None = None
    scale: tuple[float, float] | None = None
    images_key: str | None = None
    labels_key: str | None = None
    groups_key: str | None = None
    zero_based: bool | None = None
    colour: bool = False
    crop: Count | tuple[Count, Count] | None = None

    def __post_init__(self) -> None:
        given = {name for name in ("path", "train", "test") if getattr(self, name)}
        if given not in ({"path"}, {"train", "test"}, {"test"}):
            cause = "give both `train` and `test`, or `test` alone, or else one `path` to split"
            raise SettingError((), cause)
        for name in ("test_share", "seed"):
            if self.path is None and getattr(self, name) != getattr(Files, name):
                raise SettingError((name,), "splits one `path`; `train` and `test` need no split")
        if self.format is not None and self.format not in FORMATS:
            raise SettingError(("format",), unknown("format", self.format, FORMATS))
        if self.scale is not None and self.scale[0] >= self.scale[1]:
            raise SettingError(("scale",), "should be [black, white], with black the lower")

    @property
    def preprocessing(self) -> Preprocessing:
        crop = (self.crop, self.crop) if isinstance(self.crop, int) else self.crop
        return Preprocessing(self.colour, self.resize, crop)

    def layout(self, split: str | None) -> Layout:
        return Layout(
            split=split,
            shape=self.shape,
            order=self.order,
            images_key=self.images_key,
            labels_key=self.labels_key,
            groups_key=self.groups_key,
            zero_based=self.zero_based,
            partner=self.test if split == "train" else self.train,
            reference=self.train or self.test or self.path,
            scale=self.scale and PixelScale(*self.scale),
            preprocessing=self.preprocessing,
        )

    def read(self) -> tuple[Raw | None, Raw]:
        """The training and test images, on the files' own scale."""
        train, test, _ = self._read()
        return train, test

    def _read(self) -> tuple[Raw | None, Raw, Array]:
        """Also the test images that repeat an earlier one, after a split."""
        repeats = np.empty(0, dtype=int)
        if self.test:
            train = read_set(self.train, self.format, self.layout("train")) if self.train else None
            test = read_set(self.test, self.format, self.layout("test"))
        else:
            assert self.path is not None
            whole = read_set(self.path, self.format, self.layout(None))
            pixels, is_lossy = whole.pixels, _is_lossy(whole, len(whole.sizes) > 1)
            first = first_copies(
                lambda indices: pixels.take(indices).read(), pixels.shape, whole.labels, is_lossy
            )
            # Pictures are split, not files, so that a picture's copies stay on one side.
            pictures, picture_of = np.unique(first, return_inverse=True)
            labels, groups = whole.labels[pictures], whole.groups[pictures]
            is_test = held_out(labels, groups, self.test_share, self.seed)[picture_of]
            if not is_test.any():
                raise InputError(
                    f"{self.path}: no class has two different images, so none can be a test; to "
                    "test a trained network on all of them, give it as `test` in place of `path`"
                )
            train, test = whole.take(~is_test), whole.take(is_test)
            repeats = np.flatnonzero(first[is_test] != np.flatnonzero(is_test))
        if train is not None:
            _check_pair(train, test)
            train, test = read_alike(train, test)
        return train, test, repeats

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        train, test, repeats = self._read()
        first, image_files = train or test, files_behind(train, test)
        if first.was_colour or test.was_colour:
            log.info("%s: colour images were turned grey; `colour: true` keeps it", first.path)
        stated = self.scale and PixelScale(*self.scale)
        files = first.pixels if isinstance(first.pixels, ImageFiles) else None
        if files and files.wide.is_stated:
            stated = FILE_SCALE  # onto which the files are mapped as they are decoded
        if files:
            files.wide.check_white_is_known(first.path)
        if train is not None and not self.colour:
            train, test = kept_if_small(train), kept_if_small(test)
        scale = black_and_white(train, test, stated)
        if train is not None:
            _report_stray_labels(train)
            if self.train and not stated:
                check_same_scale(train, test, by_type=self.colour or first.from_image_files)
        classes, groups = _in_order(first.labels), _in_order(first.groups)
        # Files of the final size, such as ImageNet-C's, are finished; unless ours have it too.
        steps = self.preprocessing
        keeps_finished = bool(steps.resize and steps.crop) and test.sizes != {steps.crop}
        data = Dataset(
            _images(train, classes, groups, scale) if train else None,
            _images(test, classes, groups, scale),
            checksums={},
            image_files=image_files,
            file_scale=FILE_SCALE if first.from_image_files else scale,
            preprocessing=replace(steps, keeps_finished=keeps_finished),
        )
        if train is not None and self.train:
            return self._with_copies_of_training(data, train, test)
        if len(repeats):
            note = f"Left out: {len(repeats):,} test images that are copies of other test images."
            return replace(data, copies=tuple(repeats.tolist()), copies_note=note)
        return data

    def _with_copies_of_training(self, data: Dataset, raw_train: Raw, raw_test: Raw) -> Dataset:
        """Only the images within the limits are compared."""
        assert data.train is not None
        trained = first_images(data.train, self.train_limit)
        tested = first_images(data.test, self.test_limit)
        train, test, count = data.train.take(trained), data.test.take(tested), len(trained)

        def read(indices: Array) -> Array:
            parts = (
                train.take(indices[indices < count]),
                test.take(indices[indices >= count] - count),
            )
            return np.concatenate([part.read() for part in parts])

        is_resized = len(raw_train.sizes | raw_test.sizes) > 1
        is_lossy = (
            _is_lossy(raw_train, is_resized)[trained],
            _is_lossy(raw_test, is_resized)[tested],
        )
        shape, labels = (count + len(test), *test.shape), np.r_[train.labels, test.labels]
        copies = tested[first_copies(read, shape, labels, np.concatenate(is_lossy))[count:] < count]
        if len(copies) in (0, len(tested)):  # a frozen network can still be tested on them
            return replace(data, tests_on_training_images=bool(len(copies)))
        log.info("copies of training images: %s", a_few(map(raw_test.place, copies)))
        note = f"Left out: {len(copies):,} test images that are copies of training images."
        return replace(data, copies=tuple(copies.tolist()), copies_note=note)

    def unsplit(self) -> Source:
        return _Unsplit(**settings_of(self)) if self.path else self

    def open(self, fetch: Fetch) -> Dataset:
        """The checksums come last, so that files beyond a limit are never read."""
        data = super().open(fetch)
        sets = {"training set, as read": data.train, "test set, as read": data.test}
        return replace(data, checksums={name: _checksum(s) for name, s in sets.items() if s})


class _Unsplit(Files):
    """Trains on all of `path`. Its test images are the same ones, so it is for training alone."""

    def _read(self) -> tuple[Raw | None, Raw, Array]:
        assert self.path is not None
        whole = read_set(self.path, self.format, self.layout(None))
        _check_pair(whole, whole)
        log.info("%s: training on all %s images", self.path, f"{len(whole.labels):,}")
        return whole, whole, np.empty(0, dtype=int)


def _is_lossy(raw: Raw, is_resized: bool) -> Array:
    return np.array([is_resized or name.lower().endswith(_LOSSY_SUFFIXES) for name in raw.ids])


def _report_stray_labels(train: Raw) -> None:
    """A mistyped label, or a spreadsheet's `#N/A`, shows as a class of one among larger ones."""
    names, rows, counts = np.unique(train.labels, return_index=True, return_counts=True)
    if np.median(counts) > 2 and (lone := np.flatnonzero(counts == 1)).size:
        named = a_few(f"{str(names[i])!r} ({train.place(rows[i])})" for i in lone)
        log.warning("these labels have one training image; is the spelling right? %s", named)


def _check_pair(train: Raw, test: Raw) -> None:
    if len(classes := set(train.labels.tolist())) < 2:
        cause = f"one class only ({classes.pop()!r}); at least two are needed"
        raise InputError(f"{train.path}: the training images have {cause}")
    if train.pixels.shape[1:] != test.pixels.shape[1:]:
        sizes = ["{}×{}".format(*raw.pixels.shape[1:3]) for raw in (test, train)]
        raise InputError(
            f"{test.path}: the test images are {sizes[0]}, but the training images are "
            f"{sizes[1]}; set `resize: [HEIGHT, WIDTH]`"
        )
    if bool(train.groups[0]) != bool(test.groups[0]):
        raise InputError(f"only one of {train.path} and {test.path} has groups")
    for what, known, asked in (
        ("label", train.labels, test.labels),
        ("group", train.groups, test.groups),
    ):
        if len(rows := np.flatnonzero(~np.isin(asked, known))):
            raise InputError(
                f"{test.place(rows[0])}: no training image has the {what} {str(asked[rows[0]])!r}; "
                f"they have {a_few(map(repr, _in_order(known)))}"
            )


def _in_order(names: Array) -> list[str]:
    return sorted(set(names.tolist()), key=natural)


def _images(raw: Raw, classes: list[str], groups: list[str], scale: PixelScale) -> Images:
    labels, members = _indices(raw.labels, classes), _indices(raw.groups, groups)
    return Images(raw.pixels, scale, labels, np.array(classes), members, raw.ids)


def _indices(names: Array, known: list[str]) -> Array:
    index = {name: position for position, name in enumerate(known)}
    return np.array([index[name] for name in names.tolist()], dtype=np.int64)


def _checksum(images: Images) -> str:
    lines = [images.digest, *images.classes[images.labels].tolist()]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()
