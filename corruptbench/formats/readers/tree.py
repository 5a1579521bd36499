"""The files below a folder or in a `.zip`."""

from pathlib import Path
from typing import TypeAlias

from corruptbench.formats.image.content import open_zip
from corruptbench.formats.names import (
    is_clutter,
    is_image_name,
    natural,
    report_left_out,
    steps_under,
)
from corruptbench.io.destination import written_files

# From the parts of a file's path below some folder, to its whole path below the root.
Tree: TypeAlias = dict[tuple[str, ...], str]


def tree_of(root: Path) -> Tree:
    """In natural order, without clutter, and without what corruptbench wrote inside it."""
    if root.is_dir():
        files = steps_under(root)
    else:
        files = [parts for parts in open_zip(root)[1] if not any(map(is_clutter, parts))]
        files.sort(key=lambda parts: list(map(natural, parts)))
    tree, ours = {parts: "/".join(parts) for parts in files}, set[tuple[str, ...]]()
    for folder in {parts[:depth] for parts in tree for depth in range(len(parts))}:
        # Repairs are data where their own folder is given.
        listed = written_files(root.joinpath(*folder), "*" if folder else "export")
        ours |= {(*folder, *name.split("/")) for name, _ in listed}
        if folder and all((*folder, name) in tree for name in ("provenance.json", "cells.csv")):
            ours |= {parts for parts in tree if parts[: len(folder)] == folder}
    skipped = [file for parts, file in tree.items() if parts in ours and is_image_name(file)]
    report_left_out(root, "as corruptbench's own output", skipped)
    return {parts: file for parts, file in tree.items() if parts not in ours}


def folders_in(tree: Tree) -> list[str]:
    return list(dict.fromkeys(parts[0] for parts in tree if len(parts) > 1))


def inside(tree: Tree, folder: str) -> Tree:
    return {parts[1:]: file for parts, file in tree.items() if parts[0] == folder and parts[1:]}


def unwrapped(tree: Tree) -> Tree:
    """Without the lone outer folders that packing and unpacking add."""
    while len({parts[0] for parts in tree}) == 1 and any(len(parts) > 2 for parts in tree):
        tree = inside(tree, folders_in(tree)[0])
    return tree
