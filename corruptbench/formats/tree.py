"""The files below a folder or in a `.zip`, each by the names that lead to it."""

import zipfile
from pathlib import Path
from typing import TypeAlias

from corruptbench.formats.limits import check_count
from corruptbench.formats.locations import ImagePath, ZipMember
from corruptbench.formats.names import is_clutter, natural, steps_under

Tree: TypeAlias = dict[tuple[str, ...], ImagePath]

_NAME_IS_UTF_8 = 0x800


def tree_of(path: Path) -> Tree:
    """In natural order, without clutter, and without the reports of runs started inside it."""
    if not path.is_dir():
        return _without_reports(_members(path))
    return _without_reports({steps: path.joinpath(*steps) for steps in steps_under(path)})


def folders_in(tree: Tree) -> list[str]:
    return list(dict.fromkeys(steps[0] for steps in tree if len(steps) > 1))


def inside(tree: Tree, folder: str) -> Tree:
    return {steps[1:]: file for steps, file in tree.items() if steps[0] == folder and steps[1:]}


def unwrapped(tree: Tree) -> Tree:
    """Without the lone outer folders that packing and unpacking add."""
    while len({steps[0] for steps in tree}) == 1 and any(len(steps) > 2 for steps in tree):
        tree = inside(tree, folders_in(tree)[0])
    return tree


def _members(path: Path) -> Tree:
    tree: Tree = {}
    with zipfile.ZipFile(path) as archive:
        check_count(path, len(archive.filelist))
        for member in archive.infolist():
            steps = tuple(step for step in _name(member).split("/") if step not in ("", "."))
            if not member.is_dir() and not any(map(is_clutter, steps)):
                tree[steps] = ZipMember(path, member.filename)
    return {steps: tree[steps] for steps in sorted(tree, key=lambda s: list(map(natural, s)))}


def _name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 names without the flag that says so."""
    name = member.filename.replace("\\", "/")
    try:
        return name if member.flag_bits & _NAME_IS_UTF_8 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _without_reports(tree: Tree) -> Tree:
    candidates = [steps[:-1] for steps in tree if steps[-1] == "provenance.json" and steps[:-1]]
    for report in [folder for folder in candidates if (*folder, "cells.csv") in tree]:
        tree = {steps: file for steps, file in tree.items() if steps[: len(report)] != report}
    return tree
