"""The one rule for output: replace only what corruptbench wrote, and never an input.

`overwrite` lifts the first half. A command claims its paths before it starts its work.
"""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections import defaultdict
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
        self._is_ours, self._overwrite = is_ours, overwrite
        self._inputs = {_identity(path): path for path in inputs if os.path.lexists(path)}
        self._replaced: dict[object, Path] = {}  # the claimed files that exist, by identity

    def protect(self, inputs: Iterable[Path]) -> None:
        """Hold the claims against inputs that are known only now, such as a manifest's files."""
        for source in inputs if self._replaced else ():
            if path := self._replaced.get(_identity(source)):
                raise InputError(f"{path} would replace the input {source}; choose another place")

    def claim(self, paths: Iterable[Path]) -> None:
        """Refuse, unless each path is free or may be replaced."""
        taken = {path: real for path in paths if os.path.lexists(real := _real(path))}
        for path, real in taken.items():
            self._replaced[identity := _identity(real)] = path
            self.protect([self._inputs[identity]] if identity in self._inputs else [])
        for path, real in taken.items():
            if real.exists() and not real.is_file():
                raise InputError(f"{path}: cannot be written (it is a folder or a device)")
            # An empty file, as `mkstemp` leaves one, holds nothing to lose.
            if not real.is_symlink() and (not real.stat().st_size or self._is_ours(real)):
                continue
            if folders := [
                self._inputs[i] for i in map(_identity, real.parents) if i in self._inputs
            ]:
                raise InputError(f"{path} would replace the input of that name in {folders[0]}")
            if not self._overwrite:
                what = "is a link" if real.is_symlink() else "is yours, or has been edited"
                raise InputError(
                    f"{path} exists, and {what}; choose another place, or replace it with "
                    "--overwrite (in Python, overwrite=True)"
                )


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
        super().__init__(self._is_unedited, inputs, overwrite)
        self.path, self._root = path, Path(os.path.realpath(path))
        self._list, self._unlisted = self._root / f".corruptbench-{kind}", set(map(_real, unlisted))
        require_writable(path / self._list.name)
        self._digests: dict[Path, set[str]] = defaultdict(set)
        for name, digest in written_files(self._root, kind):
            self._digests[_real(self._root / name)].add(digest)

    def write(self, path: Path, content: bytes) -> None:
        self.claim([path])
        self._add_to_list({path: hashlib.sha256(content).hexdigest()})
        write_whole(path, content)

    def earlier_files(self) -> list[Path]:
        """What earlier commands of this kind left here, unless it has been edited since."""
        inside = (path for path in {*self._digests, *self._unlisted} if self._root in path.parents)
        ours = (path for path in inside if not path.is_symlink() and self._is_unedited(path))
        return [self.path / path.relative_to(self._root) for path in ours]

    @contextmanager
    def replaced(self) -> Iterator[Path]:
        """Give an empty folder, whose files take the place of all the earlier ones at the end.

        An error or a kill in the block leaves the earlier ones whole. They go before the new ones
        come, so the two are never mixed.
        """
        stage = self._root / f"{self._list.name}-{uuid.uuid4().hex}{UNFINISHED}"
        try:
            stage.mkdir(parents=True)
            yield stage
            # The deepest come first, so that a listing never names a file that is yet to come.
            staged = sorted(filter(Path.is_file, stage.rglob("*")), key=lambda p: -len(p.parts))
            new = {self.path / path.relative_to(stage): path for path in staged}
            old = sorted(self.earlier_files(), key=lambda path: len(path.parts))
            self.claim({*new, *old})
            # So that a checkout of the committed report is still ours afterwards.
            self._add_to_list({path: file_digest(path) for path in old if self._unlisted})
            self._add_to_list({path: file_digest(source) for path, source in new.items()})
            for path in old:
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    os.removedirs(path.parent)  # only empty ones, so the list stops it
            for path, source in new.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(source, path)
        except OSError as error:
            if error.filename:  # by the name that it was to have
                error.filename = str(error.filename).replace(str(stage), str(self.path))
            raise
        finally:
            shutil.rmtree(stage, ignore_errors=True)

    def remove_unfinished(self) -> None:
        """What killed commands left of `replaced`."""
        for stage in self._root.glob(f"{self._list.name}-{'[0-9a-f]' * 32}{UNFINISHED}"):
            shutil.rmtree(stage, ignore_errors=True)

    def _is_unedited(self, path: Path) -> bool:
        digests = self._digests.get(path)
        return path.is_file() and (
            file_digest(path) in digests if digests else path in self._unlisted
        )

    def _add_to_list(self, digests: dict[Path, str]) -> None:
        self._root.mkdir(parents=True, exist_ok=True)
        with self._list.open("a", encoding="ascii") as stream:
            for path, digest in digests.items():
                if digest not in self._digests[_real(path)]:
                    self._digests[_real(path)].add(digest)
                    # The break comes first, so that a line cut off by a kill spoils no other.
                    name = os.fsencode(path.relative_to(self.path).as_posix())
                    stream.write(f"\n{digest}  {quote(name)}")


def written_files(folder: Path, kind: str = "*") -> Iterator[tuple[str, str]]:
    """The name and digest of each file on an `OutputFolder`'s list."""
    for listing in filter(Path.is_file, folder.glob(f".corruptbench-{kind}")):
        for line in listing.read_bytes().splitlines():
            yield os.fsdecode(unquote_to_bytes(line[66:])), line[:64].decode(errors="replace")


def require_writable(file: Path) -> None:
    """Refuse a file whose folder cannot be made or written in. Nothing is left behind."""
    try:
        nearest = next(filter(os.path.lexists, file.absolute().parents))
        # Only a real write finds a full disk, or a share that is mounted read-only.
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as error:
        raise InputError(f"{file.parent}: cannot be written ({error.strerror})") from None


def _real(path: Path) -> Path:
    """Where a write would land: `new/../photos` does not exist until `new` is made."""
    return Path(os.path.realpath(path.parent), path.name)


def _identity(path: Path) -> object:
    """What a file is under any name: a link's, or another case's where the disk ignores case."""
    with suppress(OSError):
        found = path.stat()
        return found.st_dev, found.st_ino
    return path
