"""The one rule for output: replace only what corruptbench wrote, and never an input.

`overwrite` lifts the first half. A command claims its paths before it starts its work.
"""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from corruptbench.errors import InputError
from corruptbench.io.atomic import UNFINISHED, file_digest, write_whole


class Destination:
    """Paths that a command will write. `inputs` are the files and folders that it reads."""

    def __init__(
        self, is_ours: Callable[[Path], bool], inputs: Iterable[Path], overwrite: bool
    ) -> None:
        self.is_ours, self._overwrite = is_ours, overwrite
        self._inputs = _by_identity(inputs)
        self._claimed: set[Path] = set()

    def protect(self, inputs: Iterable[Path]) -> None:
        """Hold the claims against inputs that are known only now, such as a manifest's files."""
        if self._claimed:  # otherwise nothing is replaced, and there may be millions
            self._inputs |= _by_identity(inputs)
        for path in self._claimed:
            self._refuse_input(path)

    def claim(self, paths: Iterable[Path]) -> None:
        """Refuse, unless each path is free or may be replaced."""
        taken = [path for path in paths if os.path.lexists(_real(path))]
        for path in taken:
            self._refuse_input(path)
        for path in taken:
            real = _real(path)
            if real.exists() and not real.is_file():
                raise InputError(f"{path}: cannot be written (it is a folder or a device)")
            # An empty file, as `mkstemp` leaves one, holds nothing to lose.
            if real.is_symlink() or (real.stat().st_size and not self.is_ours(real)):
                self._refuse_users_file(path)
        self._claimed.update(taken)

    def _refuse_input(self, path: Path) -> None:
        if same := self._input_at(_real(path)):
            raise InputError(f"{path} would replace the input {same}; choose another place")

    def _refuse_users_file(self, path: Path) -> None:
        if folder := next(filter(None, map(self._input_at, _real(path).parents)), None):
            raise InputError(
                f"{path} would replace the input of that name in {folder}; choose another place"
            )
        if not self._overwrite:
            raise InputError(
                f"{path} exists, and corruptbench did not write it, or it has been edited since; "
                "choose another place, or replace it with --overwrite (in Python, overwrite=True)"
            )

    def _input_at(self, path: Path) -> Path | None:
        found = _identity(path)
        return self._inputs.get(found) if found else None


def claim_file(
    path: Path, is_ours: Callable[[Path], bool], inputs: Iterable[Path], overwrite: bool
) -> Destination:
    """For a single file, whose content says whether it is ours."""
    destination = Destination(is_ours, inputs, overwrite)
    destination.claim([path])
    require_writable(path)
    return destination


class OutputFolder(Destination):
    """A folder with a hidden list, `.corruptbench-KIND`, of each file written and its SHA-256.

    The list only grows, and a line is added before its file appears, so a kill leaves no file of
    ours unlisted. `unlisted` are files of ours that were known by their content instead.
    """

    def __init__(
        self,
        path: Path,
        kind: str,
        inputs: Iterable[Path] = (),
        overwrite: bool = False,
        unlisted: Collection[Path] = (),
    ) -> None:
        super().__init__(self._is_ours, inputs, overwrite)
        self.path, self._list_name = path, f".corruptbench-{kind}"
        self._root = Path(os.path.realpath(path))
        self._lists: dict[Path, dict[str, set[str]]] = {}
        self._unlisted = set(map(_real, unlisted))
        require_writable(path / self._list_name)

    def write(self, path: Path, content: bytes) -> None:
        self.claim([path])
        self._add_to_list({path: hashlib.sha256(content).hexdigest()})
        write_whole(path, content)

    def earlier_files(self) -> list[Path]:
        """What the last command of this kind left here, unless it has been edited."""
        names = (os.fsdecode(unquote_to_bytes(name)) for name in self._list_in(self._root))
        found = {*(self._root / name for name in names), *self._unlisted}
        return [
            self.path / path.relative_to(self._root)
            for path in found
            # Nothing is deleted through a link, or outside the folder.
            if path.is_relative_to(self._root)
            and os.path.realpath(path) == str(path)
            and self._is_ours(path)
        ]

    @contextmanager
    def replaced(self) -> Iterator[Path]:
        """Give an empty folder, whose files take the place of all the earlier ones at the end.

        An error or a kill in the block leaves the earlier ones whole. They go before the new ones
        come, so the two are never mixed.
        """
        stage = self._root / f"{self._list_name}-{uuid.uuid4().hex}{UNFINISHED}"
        try:
            stage.mkdir(parents=True)
            yield stage
            # The deepest come first, so that a listing never names a file that is yet to come.
            staged = sorted(filter(Path.is_file, stage.rglob("*")), key=lambda p: -len(p.parts))
            new = {self.path / path.relative_to(stage): path for path in staged}
            old = sorted(self.earlier_files(), key=lambda path: len(path.parts))
            self.claim({*new, *old})
            digests = {path: file_digest(path) for path in old if _real(path) in self._unlisted}
            self._add_to_list(digests)
            self._add_to_list({path: file_digest(source) for path, source in new.items()})
            for path in old:
                path.unlink(missing_ok=True)
            for path, source in new.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(source, path)
            self._remove_empty_folders(old)
        except OSError as error:
            if error.filename:  # by the name that it was to have
                error.filename = str(error.filename).replace(str(stage), str(self.path))
            raise
        finally:
            shutil.rmtree(stage, ignore_errors=True)

    def remove_unfinished(self) -> None:
        """What killed commands left of `replaced`."""
        for stage in self._root.glob(f"{self._list_name}-{'[0-9a-f]' * 32}{UNFINISHED}"):
            shutil.rmtree(stage, ignore_errors=True)

    def _is_ours(self, path: Path) -> bool:
        """By the list of any folder above it: `--out a/b` may follow `--out a`."""
        if not path.is_file():
            return False
        digests: set[str] = set()
        for folder in {*path.parents, self._root}:
            if listed := self._list_in(folder):
                digests |= listed.get(_listed_name(path, folder), set())
        return file_digest(path) in digests if digests else path in self._unlisted

    def _list_in(self, folder: Path) -> dict[str, set[str]]:
        if folder not in self._lists:
            found = self._lists.setdefault(folder, {})
            with suppress(OSError):
                for line in (folder / self._list_name).read_text("ascii", "replace").splitlines():
                    digest, _, name = line.partition("  ")
                    found.setdefault(name, set()).add(digest)
        return self._lists[folder]

    def _add_to_list(self, digests: dict[Path, str]) -> None:
        listed, lines = self._list_in(self._root), []
        for path, digest in digests.items():
            name = _listed_name(_real(path), self._root)
            if digest not in listed.setdefault(name, set()):
                listed[name].add(digest)
                lines.append(f"\n{digest}  {name}")  # a line that a kill cut off spoils no other
        self._root.mkdir(parents=True, exist_ok=True)
        with (self._root / self._list_name).open("a", encoding="ascii") as stream:
            stream.write("".join(lines))

    def _remove_empty_folders(self, files: Iterable[Path]) -> None:
        inner = {folder for file in files for folder in file.relative_to(self.path).parents[:-1]}
        for folder in sorted(inner, reverse=True):
            with suppress(OSError):
                (self.path / folder).rmdir()


def require_writable(file: Path) -> None:
    """Refuse a file whose folder cannot be made or written in. Nothing is left behind."""
    try:
        nearest = next(path for path in [file, *file.absolute().parents] if _is_there(path))
        # Only a real write finds a full disk, or a share that is mounted read-only.
        folder = file.parent if nearest == file else nearest
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as error:
        raise InputError(f"{file.parent}: cannot be written ({error.strerror})") from None


def _is_there(path: Path) -> bool:
    try:
        os.lstat(path)
    except FileNotFoundError:
        return False
    return True


def _real(path: Path) -> Path:
    """Where a write would land: `new/../photos` does not exist until `new` is made."""
    return Path(os.path.realpath(path.parent), path.name)


def _identity(path: Path) -> tuple[int, int] | None:
    """What a file is under any name: a link's, or another case's where the disk ignores case."""
    with suppress(OSError, ValueError):
        found = path.stat()
        return found.st_dev, found.st_ino
    return None


def _by_identity(paths: Iterable[Path]) -> dict[tuple[int, int], Path]:
    return {found: path for path in paths if (found := _identity(path))}


def _listed_name(path: Path, folder: Path) -> str:
    return quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))
