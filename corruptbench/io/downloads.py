"""Fetching public files. A file counts only once its content has the right checksum."""

import gzip
import hashlib
import logging
import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from corruptbench.errors import InputError
from corruptbench.io.atomic import file_digest, replacing

_GZIP_MAGIC = b"\x1f\x8b"
_BAD_ARCHIVE = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error)

log = logging.getLogger(__name__)


def gzip_digest(path: Path) -> str:
    """The SHA-256 of the decompressed content: the same data circulates in many gzip streams."""
    with gzip.open(path) as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


@dataclass(frozen=True)
class RemoteFile:
    dataset: str  # its folder, in the cache and in a mirror
    name: str
    sha256: str
    addresses: tuple[str, ...]
    digest: Callable[[Path], str] = gzip_digest
    terms: str | None = None  # to be accepted before `addresses` are asked
    is_dataset: bool = True  # False for a file that `download` knows only through a config

    @property
    def is_gzip(self) -> bool:
        return self.digest is gzip_digest or self.name.endswith((".gz", ".tgz"))

    @property
    def command(self) -> str:
        return f"corruptbench download {self.dataset if self.is_dataset else 'CONFIG'}"


Fetch: TypeAlias = Callable[[RemoteFile], Path]  # gives a verified copy


class _Rejected(Exception):
    def __init__(self, cause: str, worth_retrying: bool = False, wait: float = 0) -> None:
        super().__init__(cause)
        self.worth_retrying = worth_retrying
        self.wait = wait  # the seconds that the server asked for


@dataclass(frozen=True)
class Downloader:
    folder: Path
    local_copy: Path | None = None
    accept_terms: bool = False
    progress: bool = False
    attempts: int = 3
    timeout_seconds: float = 20.0
    pause_seconds: float = 1.0
    longest_wait_seconds: float = 60.0

    def fetch(self, file: RemoteFile) -> Path:
        """The path of a verified copy, from the first source that gives one."""
        target = self.folder / file.dataset / file.name
        if target.exists():
            try:
                _verify(target, file)
                return target
            except _Rejected as error:
                log.warning("%s is damaged and will be fetched again: %s", target, error)
        failures = []
        for source in self._sources(file):
            try:
                self._fetch_with_retries(source, file, target)
                return target
            except _Rejected as error:
                failures.append(f"  {source}: {error}\n")
        owner = f"of the {file.dataset} data set" if file.is_dataset else f"({file.dataset})"
        packed = ", still packed," if file.is_gzip or file.name.endswith(".zip") else ""
        raise InputError(
            f"could not get {file.name} {owner}:\n{''.join(failures)}"
            f"Supply {file.name}{packed} with `{file.command} --from FOLDER`, or set "
            f"CORRUPTBENCH_MIRROR to a folder or URL that holds {file.dataset}/{file.name}."
        )

    def _sources(self, file: RemoteFile) -> list[Path | str]:
        if self.local_copy is not None:
            if not self.local_copy.is_dir():
                return [self.local_copy]
            nested = self.local_copy / file.dataset / file.name
            return [nested if nested.exists() else self.local_copy / file.name]
        if mirror := os.environ.get("CORRUPTBENCH_MIRROR"):
            if mirror.startswith(("http://", "https://")):
                return [f"{mirror.rstrip('/')}/{file.dataset}/{file.name}"]
            return [Path(mirror).expanduser() / file.dataset / file.name]
        if file.terms and not self.accept_terms:
            raise InputError(
                f"{file.terms} If you accept that, run `{file.command} --accept-terms`; "
                "or supply your own copy with `--from PATH`."
            )
        return list(file.addresses)

    def _fetch_with_retries(self, source: Path | str, file: RemoteFile, target: Path) -> None:
        for attempt in range(1, self.attempts + 1):
            try:
                with replacing(target) as temporary:
                    if isinstance(source, str):
                        self._transfer(source, temporary, file)
                    elif source.is_file():
                        shutil.copyfile(source, temporary)
                    else:
                        raise _Rejected("no such file")
                    if file.is_gzip and not _is_gzip(temporary):  # a server or browser unpacked it
                        _refuse_stand_in(temporary)
                        _pack(temporary)
                    _verify(temporary, file)
                    _set_aside(target, file)
                return
            except _Rejected as error:
                if not error.worth_retrying or attempt == self.attempts:
                    raise
                if error.wait > self.longest_wait_seconds:
                    raise _Rejected(f"{error}; it asks for a wait of {error.wait:,.0f} s") from None
                pause = max(self.pause_seconds * attempt, error.wait)
                log.warning("%s: %s; trying again in %.0f s", source, error, pause)
                time.sleep(pause)

    def _transfer(self, url: str, path: Path, file: RemoteFile) -> None:
        import requests  # a tenth of a second, which most runs need not spend
        import urllib3
        from tqdm import tqdm

        headers = {"Accept-Encoding": "identity"}
        try:
            with requests.get(
                url, stream=True, timeout=self.timeout_seconds, headers=headers
            ) as response:
                if response.status_code != 200:
                    status, wait = response.status_code, 0.0
                    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
                        asked = response.headers.get("Retry-After", "0")
                        wait = urllib3.Retry().parse_retry_after(asked)
                    is_passing = status >= 500 or status in (408, 429) or wait > 0
                    raise _Rejected(f"HTTP {status} {response.reason}", is_passing, wait)
                total, name = response.raw.length_remaining, file.name
                with (
                    path.open("wb") as out,
                    tqdm.wrapattr(out, "write", total, desc=name, disable=not self.progress) as bar,
                ):
                    # The raw stream, because some servers label a .gz file as gzip-encoded.
                    shutil.copyfileobj(response.raw, bar)
                if "gzip" in response.headers.get("Content-Encoding", "").lower():
                    _undo_transport_packing(path, file)
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise _Rejected(f"no answer for {self.timeout_seconds:g} s", True) from None
        except urllib3.exceptions.HTTPError:
            raise _Rejected("the transfer was cut off", True) from None
        except requests.RequestException as error:
            raise _Rejected(f"could not connect ({type(error).__name__})", True) from None


def _set_aside(target: Path, file: RemoteFile) -> None:
    """A file that fails its checksum may be the user's own, so it is kept."""
    with suppress(FileNotFoundError):
        try:
            _verify(target, file)  # another run may just have fetched it
        except _Rejected:
            aside = target.rename(target.with_name(f"{target.name}.{file_digest(target)[:8]}.old"))
            log.warning("the file that was there is now %s", aside)


def _undo_transport_packing(path: Path, file: RemoteFile) -> None:
    """Take off a layer of gzip, unless it is the file's own."""
    with suppress(*_BAD_ARCHIVE), gzip.open(path) as content:  # `_verify` names what is wrong
        if not file.is_gzip or content.peek(2).startswith(_GZIP_MAGIC):
            with replacing(path) as unpacked, unpacked.open("wb") as out:
                shutil.copyfileobj(content, out)
                content.close()  # Windows replaces no open file


def _pack(path: Path) -> None:
    with replacing(path) as packed, path.open("rb") as content, gzip.open(packed, "wb", 1) as out:
        shutil.copyfileobj(content, out)


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == _GZIP_MAGIC


def _refuse_stand_in(path: Path) -> None:
    with path.open("rb") as stream:
        start = stream.read(64).lstrip()
    if start.startswith(b"<"):
        raise _Rejected("it is a web page, not the data")
    if start.startswith(b"version https://git-lfs"):
        raise _Rejected("it is a Git LFS pointer, not the data")


def _verify(path: Path, file: RemoteFile) -> None:
    try:
        if file.digest(path) == file.sha256:
            return
        cause = f"it holds other data (its content's SHA-256 is not {file.sha256[:12]}…)"
    except _BAD_ARCHIVE as error:
        cause = f"it is cut off or not an archive ({error})"
    _refuse_stand_in(path)
    raise _Rejected(cause)
