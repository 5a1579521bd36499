"""A folder for each class, named by its label; on disk or in a `.zip`."""

import logging
import zipfile
from collections import Counter
from pathlib import Path
from typing import TypeAlias

from corruptbench.errors import InputError
from corruptbench.formats.base import HoldsBothSplits, Layout, Raw
from corruptbench.formats.limits import check_count
from corruptbench.formats.locations import ImagePath, ZipMember
from corruptbench.formats.names import (
    a_few,
    entries,
    files_under,
    is_clutter,
    is_image_name,
    natural,
    report_left_out,
)
from corruptbench.formats.pictures import Listed, from_pictures

Tree: TypeAlias = dict[tuple[str, ...], ImagePath]  # each file, by the steps that lead to it

SPLIT_NAMES = {
    "train": ("train", "training"),
    "test": ("test", "testing", "val", "valid", "validation"),
}

log = logging.getLogger(__name__)


def read(path: Path, layout: Layout) -> Raw:
    for name in ("images_key", "labels_key", "groups_key"):
        if getattr(layout, name) is not None:
            raise InputError(f"{path}: a folder has no keys; for `{name}`, list it in a CSV file")
    if path.is_dir():
        tree: Tree = {file.relative_to(path).parts: file for file in files_under(path)}
        filled = {steps[0] for steps in tree}
        empty = [entry.name for entry in entries(path) if entry.name not in filled]
        report_left_out(path, "as empty folders", empty)
        return from_pictures(path, _listed(path, tree, layout.split), layout)
    with zipfile.ZipFile(path) as archive:
        return from_pictures(path, _listed(path, _members(path, archive), layout.split), layout)


def _members(path: Path, archive: zipfile.ZipFile) -> Tree:
    check_count(path, len(archive.filelist))
    tree: Tree = {}
    for member in archive.infolist():
        steps = tuple(step for step in _name(member).split("/") if step not in ("", "."))
        if not member.is_dir() and not any(map(is_clutter, steps)):
            tree[steps] = ZipMember(path, member.filename)
    return dict(sorted(tree.items(), key=lambda item: list(map(natural, item[0]))))


def _name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 names without the flag that says so."""
    name = member.filename.replace("\\", "/")
    try:
        return name if member.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _listed(path: Path, tree: Tree, split: str | None) -> list[Listed]:
    tree = _without_reports(tree)
    others = ["/".join(steps) for steps in tree if not is_image_name(steps[-1])]
    tree = _unwrapped({steps: file for steps, file in tree.items() if is_image_name(steps[-1])})
    tops = {steps[0].lower(): steps[0] for steps in tree if len(steps) > 1}
    splits = {
        part: next((tops[name] for name in names if name in tops), None)
        for part, names in SPLIT_NAMES.items()
    }
    if all(splits.values()):
        if split is None:
            raise HoldsBothSplits(
                f"{path}: it holds {splits['train']}/ and {splits['test']}/, which are not "
                "classes; give it as both `train` and `test`, in place of `path`"
            )
        if split == "train":
            unused = [f"{top}/" for top in tops.values() if top not in splits.values()]
            report_left_out(path, "as neither the training nor the test set", unused)
        tree = {s[1:]: file for s, file in tree.items() if len(s) > 1 and s[0] == splits[split]}
    loose = [steps[0] for steps in tree if len(steps) == 1]
    if len(loose) == len(tree):
        raise InputError(f"{path}: expected a folder for each class, with its images inside")
    report_left_out(path, "as not named like images", others)
    report_left_out(path, "as images in no class's folder", loose)
    _report_repeated_subfolders(path, tree)
    return [
        Listed(file, steps[0], id="/".join(steps)) for steps, file in tree.items() if len(steps) > 1
    ]


def _without_reports(tree: Tree) -> Tree:
    """A run started inside the image folder writes its figures there."""
    reports = [steps[:-1] for steps in tree if steps[-1] == "provenance.json" and steps[:-1]]
    ours = tuple(folder for folder in reports if (*folder, "cells.csv") in tree)
    return {s: file for s, file in tree.items() if not any(s[: len(f)] == f for f in ours)}


def _report_repeated_subfolders(path: Path, tree: Tree) -> None:
    """As in seg_train/cat and seg_test/cat, where the outer folders are sets and not classes."""
    pairs = {steps[:2] for steps in tree if len(steps) > 2}
    shared = [name for name, count in Counter(name for _, name in pairs).items() if count > 1]
    if len(shared) > 1:
        log.warning(
            "%s: its folders (%s) are taken as the classes, though they hold the same subfolders "
            "(%s); if they are the training and test sets, give them as `train` and `test`",
            path,
            a_few(sorted({top for top, _ in pairs})),
            a_few(sorted(shared)),
        )


def _unwrapped(tree: Tree) -> Tree:
    """Without the lone outer folders that packing and unpacking add."""
    while len({steps[0] for steps in tree}) == 1 and any(len(steps) > 2 for steps in tree):
        tree = {steps[1:]: file for steps, file in tree.items()}
    return tree
