"""The files below a folder or in a `.zip`."""

from pathlib import Path
from typing import TypeAlias

from corruptbench.formats.image.content import open_zip
from corruptbench.formats.names import is_clutter, natural, steps_under

# From the parts of a file's path below some folder, to its whole path below the root.
Tree: TypeAlias = dict[tuple[str, ...], str]


def tree_of(root: Path) -> Tree:
    """In natural order, without clutter, and without the reports of runs started inside it."""
    if root.is_dir():
        files = steps_under(root)
    else:
        files = [parts for parts in open_zip(root)[1] if not any(map(is_clutter, parts))]
        files.sort(key=lambda parts: list(map(natural, parts)))
    folders = [parts[:-1] for parts in files if parts[-1] == "provenance.json" and parts[:-1]]
    reports = [folder for folder in folders if (*folder, "cells.csv") in files]
    return {
        parts: "/".join(parts)
        for parts in files
        if not any(parts[: len(report)] == report for report in reports)
    }


def folders_in(tree: Tree) -> list[str]:
    return list(dict.fromkeys(parts[0] for parts in tree if len(parts) > 1))


def inside(tree: Tree, folder: str) -> Tree:
    return {parts[1:]: file for parts, file in tree.items() if parts[0] == folder and parts[1:]}


def unwrapped(tree: Tree) -> Tree:
    """Without the lone outer folders that packing and unpacking add."""
    while len({parts[0] for parts in tree}) == 1 and any(len(parts) > 2 for parts in tree):
        tree = inside(tree, folders_in(tree)[0])
    return tree
