"""The order of names, and which files in a folder are the user's images."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath

from corruptbench.formats.limits import check_count

# The last two are listed so that they are refused by name, and not passed over.
_IMAGE_SUFFIXES = "png jpg jpeg jpe jfif bmp gif tif tiff webp pbm pgm ppm pnm heic avif"
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "icon\r")

log = logging.getLogger(__name__)


def natural(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that puts `2.png` before `10.png`."""
    pieces = re.split(r"([0-9]+)", unicodedata.normalize("NFC", name))
    digits = [piece.lstrip("0") for piece in pieces]
    return [(len(digits[i]), digits[i]) if i % 2 else p for i, p in enumerate(pieces)], name


def is_clutter(name: str) -> bool:
    """What systems and editors leave in folders."""
    return name.startswith(".") or name.lower() in _CLUTTER


def is_image_name(name: str) -> bool:
    return PurePath(name).suffix[1:].lower() in _IMAGE_SUFFIXES.split()


def entries(folder: Path) -> list[Path]:
    found = (path for path in folder.iterdir() if not is_clutter(path.name))
    return sorted(found, key=lambda path: natural(path.name))


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, in natural order. Links are followed, but not in a circle."""
    files = []
    for path in _walk(folder, frozenset()):
        files.append(path)
        check_count(folder, len(files))
    return files


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) not in above:
        for path in entries(folder):
            yield from _walk(path, above | {real}) if path.is_dir() else [path]


def a_few(names: Iterable[object]) -> str:
    listed = list(map(str, names))
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5:,} more" if len(listed) > 5 else "")


def report_left_out(place: object, why: str, names: Sequence[object]) -> None:
    if names:
        log.warning("%s: left out, %s: %s", place, why, a_few(names))
