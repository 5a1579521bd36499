"""The order of names, and which files in a folder are the user's images."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from corruptbench.formats.limits import check_count

# The last two are listed so that they are refused by name, and not passed over.
_IMAGE_KINDS = "png jpg jpeg jpe jfif bmp gif tif tiff webp pbm pgm ppm pnm heic avif"
_IMAGE_SUFFIXES = tuple(f".{kind}" for kind in _IMAGE_KINDS.split())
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
    return name.lower().endswith(_IMAGE_SUFFIXES)


def entries(folder: Path) -> list[Path]:
    found = (path for path in folder.iterdir() if not is_clutter(path.name))
    return sorted(found, key=lambda path: natural(path.name))


def steps_under(folder: Path) -> list[tuple[str, ...]]:
    """The names that lead to each file, in natural order. Links are followed, but not round."""
    files = []
    for steps in _walk(folder, (), frozenset()):
        files.append(steps)
        check_count(folder, len(files))
    return files


def _walk(
    folder: Path, steps: tuple[str, ...], above: frozenset[Path]
) -> Iterator[tuple[str, ...]]:
    if (real := folder.resolve()) in above:
        return
    with os.scandir(folder) as found:
        kept = [entry for entry in found if not is_clutter(entry.name)]
    for entry in sorted(kept, key=lambda entry: natural(entry.name)):
        if entry.is_dir():
            yield from _walk(folder / entry.name, (*steps, entry.name), above | {real})
        else:
            yield *steps, entry.name


def a_few(names: Iterable[object]) -> str:
    listed = list(map(str, names))
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5:,} more" if len(listed) > 5 else "")


def report_left_out(place: object, why: str, names: Sequence[object]) -> None:
    if names:
        log.warning("%s: left out, %s: %s", place, why, a_few(names))
