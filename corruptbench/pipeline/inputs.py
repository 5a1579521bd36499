"""The files that `classify` was asked about, and where the repair of each one goes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from corruptbench.errors import InputError
from corruptbench.formats.names import is_image_name, report_left_out, steps_under


class Input(NamedTuple):
    path: Path
    restored: Path | None


def gather(paths: Sequence[Path], restored: Path | None) -> list[Input]:
    """Each file in the order given. A folder without images stands for itself, to be reported."""
    files = [file for path in paths for file in _images_in(path, restored) or [path]]
    if restored is None:
        return [Input(file, None) for file in files]
    targets = _targets(paths, files, restored)
    given = {file.resolve() for file in files}
    for target in targets:
        if target.resolve() in given:
            raise InputError(f"--restored: a repair would replace {target}; choose another folder")
    return list(map(Input, files, targets))


def is_folder(path: Path) -> bool:
    """`Path.is_dir` would raise on a path out of reach, which should cost only its own row."""
    return os.path.isdir(path)  # noqa: PTH112


def _images_in(path: Path, restored: Path | None) -> list[Path]:
    if not is_folder(path):
        return [path]
    files = [path.joinpath(*steps) for steps in steps_under(path)]
    if restored is not None and _absolute(path) in _absolute(restored).parents:
        # An earlier run's repairs are not new images.
        files = [file for file in files if _absolute(restored) not in _absolute(file).parents]
    others = [file.relative_to(path) for file in files if not is_image_name(file.name)]
    report_left_out(path, "as not named like images", others)
    return [file for file in files if is_image_name(file.name)]


def _targets(paths: Sequence[Path], files: Sequence[Path], restored: Path) -> list[Path]:
    """Each file keeps its path below the deepest folder that holds everything that was named."""
    folders = [_absolute(path if is_folder(path) else path.parent) for path in paths]
    common = os.path.commonpath(folders)
    owners: dict[str, Path] = {}
    targets = []
    for file in map(_absolute, files):
        name = os.path.relpath(file, common) + ("" if file.suffix.lower() == ".png" else ".png")
        while owners.setdefault(name.casefold(), file) != file:
            name += ".png"
        targets.append(restored / name)
    return targets


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
