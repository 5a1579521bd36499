"""The user's own images, from files in any of the formats."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Lt

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.datasets.splitting import held_out
from corruptbench.errors import InputError, unknown
from corruptbench.formats import FORMATS
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.image_file import FILE_SCALE
from corruptbench.formats.names import a_few, natural
from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.formats.reading import read_set
from corruptbench.formats.scales import Intake, scales_differ
from corruptbench.images import Array, Images, PixelScale
from corruptbench.settings import Count, Natural, SettingError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Files(Source):
    """Your own images: `train` and `test`, or one `path` to split."""

    path: Path | None = None
    train: Path | None = None
    test: Path | None = None
    test_share: Annotated[float, Gt(0), Lt(1)] = 0.25
    seed: Natural = 0
    format: str | None = None
    shape: tuple[Count, Count] | None = None
    order: Literal["rows", "columns"] | None = None
    resize: tuple[Count, Count] | None = None
    scale: tuple[float, float] | None = None
    images_key: str | None = None
    labels_key: str | None = None
    groups_key: str | None = None
    zero_based: bool | None = None

    def __post_init__(self) -> None:
        given = {name for name in ("path", "train", "test") if getattr(self, name)}
        if given not in ({"path"}, {"train", "test"}):
            raise SettingError((), "give both `train` and `test`, or else one `path` to split")
        for name in ("test_share", "seed"):
            if self.path is None and getattr(self, name) != getattr(Files, name):
                raise SettingError((name,), "splits one `path`; `train` and `test` need no split")
        if self.format is not None and self.format not in FORMATS:
            raise SettingError(("format",), unknown("format", self.format, FORMATS))
        if self.scale is not None and self.scale[0] >= self.scale[1]:
            raise SettingError(("scale",), "should be [black, white], with black the lower")

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        train, test = self.read()
        if train.was_colour or test.was_colour:
            log.info("%s: colour images were turned grey", self.path or self.train)
        _report_stray_labels(train)
        scale = self._scale(train, test)
        classes, groups = _in_order(train.labels), _in_order(train.groups)
        training, testing = (_image_set(raw, classes, groups, scale) for raw in (train, test))
        if train.from_image_files:
            file_scale = FILE_SCALE
        else:
            file_scale = scale if self.scale else Intake.usual_for(scale).file_scale
        checksums = {"training set, as read": _digest(train), "test set, as read": _digest(test)}
        intake = Intake(file_scale, self.resize is not None)
        return Dataset(training, testing, checksums, intake)

    def read(self) -> tuple[Raw, Raw]:
        """The training and test images, on the files' own scale."""
        if self.train and self.test:
            train, test = self._read(self.train, "train"), self._read(self.test, "test")
        else:
            assert self.path is not None
            whole = self._read(self.path, None)
            is_test = held_out(whole.labels, whole.groups, self.test_share, self.seed)
            if not is_test.any():
                raise InputError(f"{self.path}: no class has two images, so none can be a test")
            train, test = whole.take(~is_test), whole.take(is_test)
        train, test = (replace(raw, pixels=raw.pixels.read()[..., 0]) for raw in (train, test))
        _refuse_missing_pixels(train, np.ones(len(train), dtype=bool))
        _check_pair(train, test)
        return train, test

    def _read(self, path: Path, split: str | None) -> Raw:
        names = ("shape", "order", "images_key", "labels_key", "groups_key", "zero_based")
        layout = Layout(
            split=split,
            partner=self.test if split == "train" else self.train,
            preprocessing=Preprocessing(resize=self.resize),
            **{name: getattr(self, name) for name in names},
        )
        return read_set(path, self.format, layout)

    def _scale(self, train: Raw, test: Raw) -> PixelScale:
        own = PixelScale(float(train.pixels.min()), float(train.pixels.max()))
        if own.low == own.high:
            raise InputError(f"{train.path}: the images are blank: every pixel is {own.low:g}")
        if np.isnan(test.pixels).all():
            raise InputError(f"{test.path}: every pixel is missing (NaN)")
        if self.scale is not None:
            beyond = max(self.scale[0] - own.low, own.high - self.scale[1])
            if beyond > 0:
                log.warning("%s: pixels beyond `scale` are clipped (%g to %g)", train.path, *own)
            return PixelScale(*self.scale)
        if self.path is None and scales_differ(train.pixels, test.pixels):
            raise InputError(
                f"{test.path}: the test pixels ({np.nanmin(test.pixels):g} to "
                f"{np.nanmax(test.pixels):g}) are on another scale than the training ones "
                f"({own.low:g} to {own.high:g}). Save both alike or, if they do share a scale, "
                "state it as `scale: [BLACK, WHITE]`"
            )
        return own


def _refuse_missing_pixels(raw: Raw, trains: Array) -> None:
    if len(rows := np.flatnonzero(np.isnan(raw.pixels).any(axis=(1, 2)) & trains)):
        raise InputError(f"{raw.place(rows[0])}: a training image has missing (NaN) pixels")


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
        sizes = ["{}×{}".format(*raw.pixels.shape[1:]) for raw in (test, train)]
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


def _image_set(raw: Raw, classes: list[str], groups: list[str], scale: PixelScale) -> Images:
    labels, members = _indices(raw.labels, classes), _indices(raw.groups, groups)
    return image_set(raw.pixels, labels, np.array(classes), scale, members)


def _indices(names: Array, known: list[str]) -> Array:
    index = {name: position for position, name in enumerate(known)}
    return np.array([index[name] for name in names.tolist()], dtype=np.int64)


def _digest(raw: Raw) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(raw.pixels).data)
    digest.update("\n".join(raw.labels.tolist()).encode())
    return digest.hexdigest()
