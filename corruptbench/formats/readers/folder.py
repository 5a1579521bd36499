"""A folder for each class, named by its label; on disk or in a `.zip`.

The classes lie at the top (`cat/1.png`), or in a folder for each set (`train/cat/1.png`).
"""

import logging
import os
import re
from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import FileList, HasNoLabels, HoldsBothSplits, Layout, Raw
from corruptbench.formats.names import a_few, entries, is_image_name, report_left_out
from corruptbench.formats.readers.image_files import from_image_files
from corruptbench.formats.readers.tree import Tree, folders_in, inside, tree_of, unwrapped

TRAINING_NAMES = ("train", "training")
TEST_NAMES = ("test", "testing", "val", "valid", "validation", "dev", "eval")  # the best first
_FILLERS = ("set", "dataset", "data", "images", "imgs", "img")  # as in test_set and trainimages

log = logging.getLogger(__name__)


class Sets(NamedTuple):
    """The folders of data that is already split."""

    train: str
    test: str | None  # None where the only test images have no labels


def read(path: Path, layout: Layout) -> Raw:
    for name in ("images_key", "labels_key", "groups_key"):
        if getattr(layout, name) is not None:
            raise InputError(f"{path}: a folder has no keys; for `{name}`, list it in a CSV file")
    files = tree_of(path)
    images = unwrapped({parts: file for parts, file in files.items() if is_image_name(file)})
    if sets := _sets_in(images):
        images = _one_set(path, images, sets, layout.split)
    is_labelled = bool(folders_in(images))
    if not images or (layout.needs_labels and not is_labelled):
        raise (HasNoLabels if images else InputError)(
            f"{path}: expected a folder for each class, with its images inside"
        )
    if is_labelled:
        _report_unused(path, files, images)
        if layout.class_level is None:
            _report_repeated_subfolders(path, images)
        images = {parts: file for parts, file in images.items() if len(parts) > 1}
    labels = _labels(path, images, layout.class_level or 1) if is_labelled else None
    listed = FileList(path, np.array(list(map(os.fsencode, images.values()))))
    return from_image_files(path, layout, listed, list(map("/".join, images)), labels)


def _labels(path: Path, images: Tree, level: int) -> list[str]:
    """An image that lies less deep than `level` has its own folder's name."""
    if level >= max(map(len, images)):
        raise InputError(
            f"{path}: `class_level` is {level}, but no image lies that many folders deep"
        )
    return [parts[:-1][:level][-1] for parts in images]


def _sets_in(images: Tree) -> Sets | None:
    """A word of a longer name counts only with more evidence: `test_tube` may be a class."""
    trains, tests = (_named(folders_in(images), names) for names in (TRAINING_NAMES, TEST_NAMES))
    held = {name: folders_in(_set(images, name)) for name in trains + tests}
    plain = [name for name in trains if name.lower() in TRAINING_NAMES]
    trains = plain[:1] or [name for name in trains if len(held[name]) > 1]
    if len(trains) != 1:
        return None
    train, classes = trains[0], held[trains[0]]

    def is_a_set(name: str) -> bool:
        is_named_alike = _words(name) <= {*_words(train), *TEST_NAMES}
        shares_classes = not set(classes).isdisjoint(held[name])
        is_plain = bool(plain) and name.lower() in TEST_NAMES
        return is_plain or (len(classes) > 1 and (is_named_alike or shares_classes))

    if not (tests := [name for name in tests if name != train and is_a_set(name)]):
        return None
    return Sets(train, next((name for name in tests if _are_classes(held[name], classes)), None))


def _named(folders: list[str], names: Sequence[str]) -> list[str]:
    """The folders with one of these words in their names, the plainest first."""
    words = {folder: _words(folder) for folder in sorted(folders, key=len)}
    found = [folder for name in names for folder in words if name in words[folder]]
    return sorted(found, key=lambda folder: len(words[folder]))


def _words(name: str) -> set[str]:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return {re.sub(f"({'|'.join(_FILLERS)})$", "", word) for word in words} - {""}


def _are_classes(folders: list[str], known: list[str]) -> bool:
    """Unlabelled images lie loose, or in one folder such as `unknown`."""
    return len(folders) > 1 or any(folder in known for folder in folders)


def _set(images: Tree, name: str) -> Tree:
    own = inside(images, name)
    return inside(own, name) if folders_in(own) == [name] else own  # as in train/train/cat


def _one_set(path: Path, images: Tree, sets: Sets, split: str | None) -> Tree:
    if split is None and sets.test is not None:
        raise HoldsBothSplits(
            f"{path}: it holds {sets.train}/ and {sets.test}/, which are not classes; give it as "
            "both `train` and `test`, in place of `path`",
            folders=(sets.train, sets.test),
        )
    if split != "test":
        report_other_folders(path, folders_in(images), sets)
        return _set(images, sets.train)
    if sets.test is None:
        cause = f"give it as `path`, to test on a share of {sets.train}/"
        raise InputError(f"{path}: its test images lie in no folder for each class; {cause}")
    return _set(images, sets.test)


def report_other_folders(path: Path, folders: list[str], used: Container[str | None]) -> None:
    unused = [f"{folder}/" for folder in folders if folder not in used]
    report_left_out(path, "as neither the training set nor the labelled test set", unused)


def _report_unused(path: Path, files: Tree, images: Tree) -> None:
    if path.is_dir():
        filled = {parts[0] for parts in files}
        empty = [entry.name for entry in entries(path) if entry.name not in filled]
        report_left_out(path, "as folders without images", empty)
    others = ["/".join(parts) for parts in files if not is_image_name(parts[-1])]
    report_left_out(path, "as not named like images", others)
    loose = [parts[0] for parts in images if len(parts) == 1]
    report_left_out(path, "as images in no class's folder", loose)


def _report_repeated_subfolders(path: Path, images: Tree) -> None:
    """As in monday/cat and tuesday/cat, where the outer folders may be sets and not classes."""
    pairs = {parts[:2] for parts in images if len(parts) > 2}
    shared = [name for name, count in Counter(name for _, name in pairs).items() if count > 1]
    if len(shared) > 1:
        log.warning(
            "%s: its folders (%s) are taken as the classes, though they hold the same subfolders "
            "(%s); if they are the training and test sets, give them as `train` and `test`",
            path,
            a_few(sorted({top for top, _ in pairs})),
            a_few(sorted(shared)),
        )
