"""Looking at the user's data, to find the settings that it needs."""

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
from corruptbench.datasets.files import Files
from corruptbench.errors import InputError
from corruptbench.formats.base import HoldsBothSplits
from corruptbench.formats.names import entries
from corruptbench.formats.reading import format_of

_LARGEST_KEPT = 64 * 64
_SHRUNK_TO = 40 * 40
_THUMBNAIL = (8, 8)  # every file is read, but next to nothing is kept


class Survey(NamedTuple):
    source: Files
    training_images: int
    test_images: int
    classes: int
    sizes: frozenset[tuple[int, int]]  # in the files

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.resize or min(self.sizes)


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
    places = {"train": path} if "test" in settings else _places(path)
    try:
        return _survey(settings, places)
    except HoldsBothSplits:
        return _survey(settings, {"train": path, "test": path})


def _survey(settings: dict[str, Any], places: dict[str, Path]) -> Survey:
    paths = {key: text(str(path), "init", Path()) for key, path in places.items()}
    with under("dataset"):
        _, source = build_dataset(paths | settings)
    assert isinstance(source, Files)
    train, test = replace(source, resize=_THUMBNAIL).read()
    sizes = train.sizes | test.sizes
    source = replace(source, resize=source.resize or _common_shape(sizes))
    return Survey(source, len(train.labels), len(test.labels), len(set(train.labels)), sizes)


def _places(path: Path) -> dict[str, Path]:
    """A folder may hold the two sets: `train/` and `test/`, `train.csv` and `test.csv`, or IDX."""
    found = entries(path) if path.is_dir() else []
    places = {}
    for split, names in (("train", "train|training"), ("test", "test|testing|t10k")):
        word = rf"(^|[-._ ])({names})[-._ ]"
        files = [e for e in found if e.is_file() and re.search(word, e.name.lower())]
        files = [e for e in files if format_of(e) and not re.search("labels.idx|txt$", e.name)]
        folders = [e for e in found if e.is_dir() and re.fullmatch(names, e.name.lower())]
        places[split] = [e for e in folders if any(map(Path.is_dir, entries(e)))] or files
    if all(len(choices) == 1 for choices in places.values()):
        return {split: choices[0] for split, choices in places.items()}
    return {"path": path}


def _common_shape(sizes: frozenset[tuple[int, int]]) -> tuple[int, int] | None:
    """None if the images can stay as they are."""
    height, width = (median_low(lengths) for lengths in zip(*sizes, strict=True))
    if height * width <= _LARGEST_KEPT:
        return (height, width) if len(sizes) > 1 else None
    factor = math.sqrt(_SHRUNK_TO / (height * width))
    return max(1, round(height * factor)), max(1, round(width * factor))
