"""The cache: one immutable HDF5 file an entry, named by its key."""

import logging
import re
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from corruptbench.io.atomic import UNFINISHED
from corruptbench.io.home import cache_home
from corruptbench.keys.fingerprint import is_one_off
from corruptbench.store import hdf5

FORMAT = 1
Shelf = Literal["corrupted", "parts", "models", "predictions"]
SHELVES: tuple[Shelf, ...] = ("corrupted", "parts", "models", "predictions")
_KEY = "[0-9a-f]{64}"
_ABANDONED_AFTER_SECONDS = 3600

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    shelf: Shelf
    key: str


@dataclass(frozen=True)
class Cache:
    home: Path
    # The entries with one-off keys, which no later run could ask for.
    _one_off: dict[Entry, Any] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def default(cls) -> Self:
        return cls(cache_home())

    @property
    def downloads(self) -> Path:
        return self.home / "downloads"

    def path(self, entry: Entry) -> Path:
        return self.home / f"v{FORMAT}" / entry.shelf / f"{entry.key}.h5"

    def write(self, entry: Entry, value: Any, about: str) -> None:
        if is_one_off(entry.key):
            self._one_off[entry] = value
        else:
            header = {"format": FORMAT, "key": entry.key, "about": about}
            hdf5.write(self.path(entry), header, {"value": value})

    def read(self, entry: Entry, kind: Any) -> Any | None:
        """The entry as a `kind`, or None if it is absent or damaged."""
        path = self.path(entry)
        try:
            with hdf5.reading(path) as (header, file):
                if header["key"] != entry.key:
                    raise hdf5.DamagedFile("it holds another entry")
                return hdf5.get(file["value"], kind)
        except FileNotFoundError:
            return self._one_off.get(entry)
        except hdf5.DamagedFile as error:
            log.warning("the cache entry %s is damaged and counts as missing: %s", path, error)
            path.unlink(missing_ok=True)
            return None

    def contents(self) -> dict[str, list[Path]]:
        """The finished files, by shelf. The folder may hold other things, which do not count."""
        shelves = {str(shelf): self._files(rf"v\d+/{shelf}/{_KEY}\.h5") for shelf in SHELVES}
        if repairers := self._files(rf"v\d+/repairers/{_KEY}\.npz"):  # of `Repairer.fit`
            shelves["repairers"] = repairers
        return {"downloads": self._files(r"downloads/[^/]+/[^.][^/]*"), **shelves}

    def prune(self, keep: Collection[Entry], older_than_days: float) -> tuple[int, int]:
        """Delete computed entries, and what killed runs left. Gives the files and bytes freed."""
        now = time.time()
        kept = {self.path(entry) for entry in keep}
        contents = self.contents()
        doomed = [
            path
            for shelf in contents.keys() - {"downloads"}
            for path in contents[shelf]
            if path not in kept and now - path.stat().st_mtime >= older_than_days * 86400
        ]
        doomed += [
            path
            for path in self._files(rf"(v\d+|downloads)/[^/]+/\.[0-9a-f]{{32}}\{UNFINISHED}")
            if now - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS
        ]
        size = sum(path.stat().st_size for path in doomed)
        for path in doomed:
            path.unlink(missing_ok=True)
        return len(doomed), size

    def _files(self, pattern: str) -> list[Path]:
        found = [*self.home.glob("v[0-9]*/*/*"), *self.downloads.glob("*/*")]
        named = (p for p in found if re.fullmatch(pattern, p.relative_to(self.home).as_posix()))
        return sorted(path for path in named if path.is_file())
