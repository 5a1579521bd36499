"""The image files that a command was given, and where the repair of each one goes."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corruptbench.formats.names import is_image_name, report_left_out, steps_under
from corruptbench.io.destination import OutputFolder


class Target(NamedTuple):
    folder: OutputFolder
    path: Path

    def write(self, content: bytes) -> None:
        self.folder.write(self.path, content)


class Input(NamedTuple):
    path: Path
    restored: Target | None
    refusal: str = ""  # why it is not to be read


def files_of(paths: Sequence[Path], outputs: Sequence[Path] = ()) -> list[Path]:
    """Each file in the order given. A folder without images stands for itself, to be reported.

    What we wrote to any of the `outputs` that lie within a folder is not new input.
    """
    return [file for path in paths for file in _images_in(path, outputs) or [path]]


def repairs_folder(path: Path, inputs: Iterable[Path], overwrite: bool) -> OutputFolder:
    return OutputFolder(path, "repairs", inputs, overwrite)


def below_common_folder(paths: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    """Each file's path below the deepest folder that holds everything that was named."""
    folders = [_absolute(path) if is_folder(path) else _absolute(path).parent for path in paths]
    common = os.path.commonpath(folders)
    return [_absolute(file).relative_to(common) for file in files]


def gather(
    paths: Sequence[Path], restored: Path | None, model: Path, overwrite: bool
) -> list[Input]:
    if restored is None:
        return [Input(file, None) for file in files_of(paths)]
    files, owners = files_of(paths, [restored]), dict[str, Path]()
    names = [_free_name(name, name, owners) for name in below_common_folder(paths, files)]
    return list(map(Input, files, claim_all(restored, names, [model, *paths, *files], overwrite)))


def claim_all(
    path: Path, names: Sequence[str], inputs: list[Path], overwrite: bool
) -> list[Target]:
    """A folder in a target's place is not refused here: it costs that one file."""
    folder = repairs_folder(path, inputs, overwrite)
    folder.claim(path / name for name in names if not is_folder(path / name))
    return [Target(folder, path / name) for name in names]


def follow(lines: Iterable[bytes], restored: OutputFolder | None) -> Iterator[list[Input]]:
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
        if Path(os.path.realpath(file)).is_relative_to(restored.path.resolve()):
            return Input(file, None, "it is in the folder of --restored; choose another folder")
        whole = _absolute(file)
        base = here if whole.is_relative_to(here) else whole.anchor
        target = restored.path / _free_name(whole.relative_to(base), whole, owners)
        return Input(file, Target(restored, target))

    for line in lines:
        if name := line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n"):
            path = Path(os.fsdecode(name))
            yield [placed(file) for file in files_of([path], [restored.path] if restored else [])]


def is_folder(path: Path) -> bool:
    """`Path.is_dir` would raise on a path out of reach, which should cost only its own row."""
    return os.path.isdir(path)  # noqa: PTH112


def _images_in(path: Path, outputs: Sequence[Path]) -> list[Path]:
    if not is_folder(path):
        return [path]
    files = [path.joinpath(*steps) for steps in steps_under(path)]
    for output in outputs:
        if is_folder(output) and path.resolve() in output.resolve().parents:
            earlier = set(map(Path.resolve, repairs_folder(output, [], False).earlier_files()))
            files = [file for file in files if Path(os.path.realpath(file)) not in earlier]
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
