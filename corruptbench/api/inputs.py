"""The image files that a command was given, and where the repair of each one goes."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corruptbench.errors import InputError
from corruptbench.formats.names import is_image_name, report_left_out, steps_under


class Input(NamedTuple):
    path: Path
    restored: Path | None
    refusal: str = ""  # why it is not to be read


def files_of(paths: Sequence[Path], restored: Path | None = None) -> list[Path]:
    """Each file in the order given. A folder without images stands for itself, to be reported."""
    return [file for path in paths for file in _images_in(path, restored) or [path]]


def below_common_folder(paths: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    """Each file's path below the deepest folder that holds everything that was named."""
    folders = [_absolute(path) if is_folder(path) else _absolute(path).parent for path in paths]
    common = os.path.commonpath(folders)
    return [_absolute(file).relative_to(common) for file in files]


def gather(paths: Sequence[Path], restored: Path | None) -> list[Input]:
    files = files_of(paths, restored)
    if restored is None:
        return [Input(file, None) for file in files]
    owners: dict[str, Path] = {}
    names = below_common_folder(paths, files)
    targets = [restored / _free_name(name, name, owners) for name in names]
    given = {file.resolve() for file in files}
    for target in targets:
        if target.resolve() in given:
            raise InputError(f"--restored: a repair would replace {target}; choose another folder")
    return list(map(Input, files, targets))


def follow(lines: Iterable[bytes], restored: Path | None) -> Iterator[list[Input]]:
    """The files that each line names, as soon as it comes. Empty lines name none.

    What later lines will name is unknown, so a repair keeps its path below the working folder, or
    else its whole path, and no image is taken from the folder of repairs.
    """
    here, owners = Path.cwd(), dict[str, Path]()

    def placed(file: Path) -> Input:
        if "\0" in str(file):
            return Input(Path(str(file).replace("\0", "")), None, "the line holds a NUL byte")
        if restored is None:
            return Input(file, None)
        if Path(os.path.realpath(file)).is_relative_to(restored.resolve()):
            return Input(file, None, "it is in the folder of --restored; choose another folder")
        whole = _absolute(file)
        base = here if whole.is_relative_to(here) else whole.anchor
        return Input(file, restored / _free_name(whole.relative_to(base), whole, owners))

    for line in lines:
        if name := line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n"):
            path = Path(os.fsdecode(name))
            yield [placed(file) for file in files_of([path], restored)]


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


def _free_name(relative: Path, file: Path, owners: dict[str, Path]) -> str:
    """The name of a file's repair, which is entered in `owners` so that no other file gets it."""
    name = str(relative) + ("" if file.suffix.lower() == ".png" else ".png")
    while owners.setdefault(name.casefold(), file) != file:
        name += ".png"
    return name


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
