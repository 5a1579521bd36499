"""Looking at the user's data, to find the settings that it needs."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from corruptbench.config.document import text, untyped
from corruptbench.config.kinds import build_dataset, under
from corruptbench.config.sources import apply_override
from corruptbench.datasets.files import Files, check_pair
from corruptbench.errors import InputError
from corruptbench.formats.base import HasNoLabels, HoldsBothSplits, Raw
from corruptbench.formats.names import a_few, entries
from corruptbench.formats.preprocessing import Size
from corruptbench.formats.readers.folder import TEST_NAMES, TRAINING_NAMES, report_other_folders
from corruptbench.formats.readers.image_files import ImageFiles
from corruptbench.formats.reading import format_of

_LARGEST_KEPT = 64 * 64
_SHRUNK_TO = 40 * 40
_SMALLEST_PHOTOGRAPH, _LARGEST_KEPT_PHOTOGRAPH = 100, 512  # sides
_THUMBNAIL = (8, 8)  # so that no size is refused before one is chosen
_BESIDE_IMAGES = r"labels.idx|txt$|(^|[-._ ])(labels?|y|targets?|groups?)([-._ ].*)?\.npy$"

log = logging.getLogger(__name__)


class NestedFolders(InputError):
    """Only the user knows which level of the folders is the class."""

    def __init__(self, path: Path, levels: list[list[str]]) -> None:
        self.choices = [f"{len(names):,} classes: {a_few(names)}" for names in levels]
        lines = [f"  --set dataset.class_level={n} for {c}" for n, c in enumerate(self.choices, 1)]
        super().__init__(
            "\n".join([f"{path}: which level of its folders is the class? Add", *lines])
        )


class Survey(NamedTuple):
    source: Files
    training_images: int
    test_images: int
    classes: int
    sizes: frozenset[Size]  # in the files

    @property
    def shape(self) -> Size:
        return self.source.preprocessing.size_after(min(self.sizes), "init")

    @property
    def has_photographs(self) -> bool:
        return min(self.shape) >= _SMALLEST_PHOTOGRAPH


def survey(path: Path, overrides: Sequence[str]) -> Survey:
    """`overrides` are settings of the data set, as `dataset.key=value`."""
    tree: dict[str, Any] = {"dataset": {"kind": text("files", "init", Path())}}
    for override in overrides:
        if not override.startswith("dataset."):
            raise InputError(f"--set {override}: init takes settings such as dataset.shape=[4,3]")
        apply_override(tree, override)
    settings = tree["dataset"]
    if untyped(settings["kind"]) != "files":
        raise InputError("--set: init writes configs for the data set kind `files`")
    if "test" in settings:
        return _survey(settings, train=path)
    trains, tests = _named(path, TRAINING_NAMES), _named(path, (*TEST_NAMES, "t10k"))
    if len(trains) == 1 and tests and not all(place.is_dir() for place in trains + tests):
        return _first_that_reads(settings, trains[0], tests)
    try:
        return _survey(settings, path=path)
    except HoldsBothSplits as both:
        if not (both.folders and all((path / name).is_dir() for name in both.folders)):
            return _survey(settings, train=path, test=path)
        train, test = (path / name for name in both.folders)
    report_other_folders(
        path, [e.name for e in entries(path) if e.is_dir()], (train.name, test.name)
    )
    return _survey(settings, train=train, test=test)


def _named(path: Path, names: Sequence[str]) -> list[Path]:
    """A folder's sets of these names, such as `train/`, `my_train.csv` or IDX files."""
    found = entries(path) if path.is_dir() else []
    folders = [e for e in found if e.is_dir() and any(map(Path.is_dir, entries(e)))]
    files = [e for e in found if e.is_file() and format_of(e)]
    files = [e for e in files if not re.search(_BESIDE_IMAGES, e.name.lower())]
    places: list[Path] = []
    for name in names:
        named = [e for e in folders if e.name.lower() == name]
        named = named or [e for e in files if re.search(f"(^|[-._ ]){name}[-._ ]", e.name.lower())]
        places += named if len(named) == 1 else []
    return places


def _first_that_reads(settings: dict[str, Any], train: Path, tests: Sequence[Path]) -> Survey:
    """A competition's test.csv has no labels, but its valid.csv has; or else `train` is split."""
    failures: list[InputError] = []
    for test in tests:
        try:
            found = _survey(settings, train=train, test=test)
        except InputError as error:
            failures.append(error)
        else:
            for failure in failures:
                log.warning("%s; testing on %s instead", failure, test)
            return found
    for failure in failures:
        if not isinstance(failure, HasNoLabels):
            raise failure
    found = _survey(settings, path=train)
    for failure in failures:
        log.warning("%s; testing on a share of %s instead", failure, train)
    return found


def _survey(settings: dict[str, Any], **places: Path) -> Survey:
    paths = {key: text(str(path), "init", Path()) for key, path in places.items()}
    with under("dataset"):
        _, source = build_dataset(paths | settings)
    assert isinstance(source, Files)
    sets, _ = replace(source, resize=_THUMBNAIL, crop=None, colour=False).read()
    if source.class_level is None:
        _refuse_nesting(sets[0])
    train, test = source.split(*sets)[:2] if source.path else sets
    check_pair(train, test)
    looks = _looks(train) | _looks(test)
    sizes = frozenset(size for size, _ in looks)
    if "colour" not in settings:
        source = replace(source, colour=any(is_colour for _, is_colour in looks))
    if source.resize is None and source.crop is None:
        source = _with_common_shape(source, sizes)
    return Survey(source, len(train), len(test), len(set(train.labels)), sizes)


def _refuse_nesting(raw: Raw) -> None:
    """One subfolder a class, as in cat/images/, leaves no doubt."""
    if raw.files is None or raw.files.lines is not None:
        return
    folders = {tuple(name.split("/")[:-1]) for name in raw.ids.tolist()}
    if len(folders) > len({folder[0] for folder in folders}):
        levels = range(1, max(map(len, folders)) + 1)
        raise NestedFolders(raw.path, [sorted({f[:n][-1] for f in folders}) for n in levels])


def _looks(raw: Raw) -> set[tuple[Size, bool]]:
    """The images' sizes, and whether each has colour. Every image file is decoded."""
    if isinstance(raw.pixels, ImageFiles):
        return {(each.pixels.shape[:2], each.was_colour) for each in raw.pixels.pictures()}
    return {(size, raw.was_colour) for size in raw.sizes}


def _with_common_shape(source: Files, sizes: frozenset[Size]) -> Files:
    """Photographs keep their detail. Other images are made small enough for every method."""
    height, width = (median_low(lengths) for lengths in zip(*sizes, strict=True))
    if min(height, width) >= _SMALLEST_PHOTOGRAPH:
        factor = min(1, _LARGEST_KEPT_PHOTOGRAPH / max(height, width))
    else:
        factor = 1 if height * width <= _LARGEST_KEPT else math.sqrt(_SHRUNK_TO / (height * width))
    shape = max(1, round(height * factor)), max(1, round(width * factor))
    return source if sizes == {shape} else replace(source, resize=shape)
