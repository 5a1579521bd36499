"""The user's own images, from files in any of the formats."""

import hashlib
import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Lt

from corruptbench.datasets.base import Dataset, Source
from corruptbench.datasets.copies import first_copies
from corruptbench.datasets.scale import scale_of_set
from corruptbench.datasets.subsets import first_images, held_out
from corruptbench.errors import InputError, unknown
from corruptbench.formats import FORMATS
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.names import a_few, natural
from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.formats.readers.image_files import judge_depth
from corruptbench.formats.reading import read_set
from corruptbench.images import FILE_SCALE, Array, Images, InMemory, PixelScale
from corruptbench.io.downloads import Fetch
from corruptbench.settings import Count, Natural, SettingError, settings_of

_MOST_KEPT_VALUES = 1 << 26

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
    class_level: Count | None = None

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
            class_level=self.class_level,
            partner=self.test if split == "train" else self.train,
            reference=self.train or self.test or self.path,
            preprocessing=self.preprocessing,
        )

    def read(self) -> tuple[list[Raw], PixelScale | None]:
        """The sets that the config names, and `scale` in the units of their pixels."""
        paths = {None: self.path, "train": self.train, "test": self.test}
        sets = [read_set(p, self.format, self.layout(split)) for split, p in paths.items() if p]
        return judge_depth(sets, self.scale and PixelScale(*self.scale))

    def split(self, whole: Raw) -> tuple[Raw, Raw, Array]:
        """The training and test images, and the test images that repeat an earlier one."""
        # Pictures are split, not files, so that a picture's copies stay on one side.
        pictures, picture_of = np.unique(first_copies(whole), return_inverse=True)
        labels, groups = whole.labels[pictures], whole.groups[pictures]
        is_test = held_out(labels, groups, self.test_share, self.seed)[picture_of]
        if not is_test.any():
            raise InputError(
                f"{self.path}: no class has two different images, so none can be a test; to test "
                "a trained network on all of them, run `corruptbench evaluate MODEL FOLDER`, or "
                "give it as `test` in place of `path`"
            )
        repeats = np.flatnonzero(~np.isin(np.flatnonzero(is_test), pictures))
        return whole.take(~is_test), whole.take(is_test), repeats

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        sets, stated = self.read()
        if any(raw.was_colour for raw in sets):
            log.info("%s: colour images were turned grey; `colour: true` keeps it", sets[0].path)
        if (self.path or self.train) and not self.colour:
            sets = list(map(_in_memory_if_small, sets))
        train, test, copies = sets[0] if self.train else None, sets[-1], np.empty(0, dtype=int)
        if self.path:
            train, test, copies = self.split(test)
        if train is not None:
            check_pair(train, test)
            _report_stray_labels(train)
        first, scale = train or test, scale_of_set(train, test, stated)
        classes, groups = _in_order(first.labels), _in_order(first.groups)
        trained, tested = (_images(raw, classes, groups, scale) for raw in (first, test))
        all_are_copies = False
        if self.train:  # only the images within the limits are compared
            seen = first.take(first_images(trained, self.train_limit))
            kept = first_images(tested, self.test_limit)
            copies = kept[first_copies(seen, test.take(kept))[len(seen) :] < len(seen)]
            all_are_copies = len(copies) == len(kept)  # a frozen network can still be tested
        if copies.size and not all_are_copies:
            log.info("copies of other images: %s", a_few(map(test.place, copies)))
        # Files of the final size, such as ImageNet-C's, are finished; unless ours have it too.
        steps = self.preprocessing
        keeps_finished = bool(steps.resize and steps.crop) and test.sizes != {steps.crop}
        return Dataset(
            trained if train else None,
            tested,
            train_files=(train and train.files) or (),
            test_files=test.files or (),
            file_scale=FILE_SCALE if first.files else scale,
            preprocessing=replace(steps, keeps_finished=keeps_finished),
            copies=() if all_are_copies else tuple(copies.tolist()),
            copies_of="training" if self.train else "other test",
            tests_on_training_images=all_are_copies,
        )

    def unsplit(self) -> Source:
        return _Unsplit(**settings_of(self)) if self.path else self

    def open(self, fetch: Fetch) -> Dataset:
        """The checksums come last, so that files beyond a limit are never read."""
        data = super().open(fetch)
        sets = {"training set, as read": data.train, "test set, as read": data.test}
        return replace(data, checksums={name: _checksum(s) for name, s in sets.items() if s})


class _Unsplit(Files):
    """Trains on all of `path`. Its test images are the same ones, so it is for training alone."""

    def split(self, whole: Raw) -> tuple[Raw, Raw, Array]:
        log.info("%s: training on all %s images", self.path, f"{len(whole):,}")
        return whole, whole, np.empty(0, dtype=int)


def _in_memory_if_small(raw: Raw) -> Raw:
    """A set that trains is read through anyway, and need not be decoded again."""
    is_small = math.prod(raw.pixels.shape) <= _MOST_KEPT_VALUES
    return replace(raw, pixels=InMemory(raw.pixels.read())) if is_small else raw


def _report_stray_labels(train: Raw) -> None:
    """A mistyped label, or a spreadsheet's `#N/A`, shows as a class of one among larger ones."""
    names, indices, counts = np.unique(train.labels, return_index=True, return_counts=True)
    if np.median(counts) > 2 and (lone := np.flatnonzero(counts == 1)).size:
        named = a_few(f"{str(names[i])!r} ({train.place(indices[i])})" for i in lone)
        log.warning("these labels have one training image; is the spelling right? %s", named)


def check_pair(train: Raw, test: Raw) -> None:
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
        for index in np.flatnonzero(~np.isin(asked, known)).tolist():
            raise InputError(
                f"{test.place(index)}: no training image has the {what} {str(asked[index])!r}; "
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
