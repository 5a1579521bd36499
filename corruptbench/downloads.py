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
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import requests
import urllib3
from tqdm import tqdm

from corruptbench.atomic import replacing
from corruptbench.errors import InputError

log = logging.getLogger(__name__)


def file_digest(path: Path) -> str:
    """The SHA-256 of the file's own bytes."""
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def gzip_digest(path: Path) -> str:
    """The SHA-256 of the decompressed content: the same data circulates in many gzip streams."""
    with gzip.open(path) as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


@dataclass(frozen=True)
class RemoteFile:
    dataset: str
    name: str
    sha256: str
    addresses: tuple[str, ...]
    digest: Callable[[Path], str] = gzip_digest
    terms: str | None = None  # to be accepted before `addresses` are asked


Fetch: TypeAlias = Callable[[RemoteFile], Path]  # gives a verified copy


class _Rejected(Exception):
    def __init__(self, cause: str, worth_retrying: bool = False) -> None:
        super().__init__(cause)
        self.worth_retrying = worth_retrying


@dataclass(frozen=True)
class Downloader:
    folder: Path
    local_copy: Path | None = None
    accept_terms: bool = False
    progress: bool = False
    attempts: int = 3
    timeout_seconds: float = 20.0
    pause_seconds: float = 1.0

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
        raise InputError(
            f"could not get {file.name} of the {file.dataset} data set:\n{''.join(failures)}"
            f"Supply {file.name}, still packed, with `corruptbench download {file.dataset} --from "
            f"FOLDER`, or set CORRUPTBENCH_MIRROR to a folder or URL that holds "
            f"{file.dataset}/{file.name}."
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
                f"{file.terms} If you accept that, run `corruptbench download {file.dataset} "
                "--accept-terms`; or supply your own copy with `--from PATH`."
            )
        return list(file.addresses)

    def _fetch_with_retries(self, source: Path | str, file: RemoteFile, target: Path) -> None:
        for attempt in range(1, self.attempts + 1):
            try:
                with replacing(target) as temporary:
                    if isinstance(source, str):
                        self._transfer(source, temporary, file.name)
                    elif source.is_file():
                        shutil.copyfile(source, temporary)
                    else:
                        raise _Rejected("no such file")
                    _verify(temporary, file)
                return
            except _Rejected as error:
                if not error.worth_retrying or attempt == self.attempts:
                    raise
                log.warning("%s: %s; trying again", source, error)
                time.sleep(self.pause_seconds * attempt)

    def _transfer(self, url: str, path: Path, name: str) -> None:
        headers = {"Accept-Encoding": "identity"}
        try:
            with requests.get(
                url, stream=True, timeout=self.timeout_seconds, headers=headers
            ) as response:
                status = response.status_code
                if status != 200:
                    passing = status >= 500 or status in (408, 429)
                    raise _Rejected(f"HTTP {status} {response.reason}", passing)
                total = response.raw.length_remaining
                with (
                    path.open("wb") as out,
                    tqdm.wrapattr(out, "write", total, desc=name, disable=not self.progress) as bar,
                ):
                    # The raw stream, because some servers label a .gz file as gzip-encoded.
                    shutil.copyfileobj(response.raw, bar)
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise _Rejected(f"no answer for {self.timeout_seconds:g} s", True) from None
        except urllib3.exceptions.HTTPError:
            raise _Rejected("the transfer was cut off", True) from None
        except requests.RequestException as error:
            raise _Rejected(f"could not connect ({type(error).__name__})", True) from None


def _verify(path: Path, file: RemoteFile) -> None:
    with path.open("rb") as stream:
        start = stream.read(64).lstrip()
    if start.startswith(b"<"):
        raise _Rejected("it is a web page, not the data")
    if start.startswith(b"version https://git-lfs"):
        raise _Rejected("it is a Git LFS pointer, not the data")
    try:
        found = file.digest(path)
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise _Rejected(f"it is cut off or not an archive ({error})") from None
    if found != file.sha256:
        raise _Rejected(f"it holds other data (its content's SHA-256 is not {file.sha256[:12]}…)")
