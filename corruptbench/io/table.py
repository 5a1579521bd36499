"""The one reader of CSV files, as people and spreadsheets save them."""

import bz2
import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array

MOST_LINE_CHARACTERS = 1 << 23

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_LINES_SAMPLED = 50
_MISSING = ("", "na", "n/a", "#n/a", "null")
_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+\.?(e[-+]?\d+)?|nan", re.IGNORECASE)


class NoHeader(InputError):
    """No line names the column that the table was opened for."""


class Line(NamedTuple):
    place: str  # file:line
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]  # in lower case, with `_` for spaces and hyphens
    lines: Iterator[Line]  # below the header, without the empty ones; read on demand
    decimal_comma: bool
    has_header: bool = True  # or else the names are `column_1`, `column_2`, ...

    def find(self, *choices: str) -> int | None:
        for name in map(_plain, choices):
            if self.names.count(name) > 1:
                raise InputError(f"{self.path}: two columns are named {name!r}")
            if name in self.names:
                return self.names.index(name)
        return None

    def require(self, *choices: str) -> int:
        if (column := self.find(*choices)) is None:
            found = ", ".join(map(repr, self.names))
            raise InputError(f"{self.path}: no column is named {choices[0]!r}; it has {found:.200}")
        return column

    def text(self, line: Line, column: int) -> str:
        if not (text := line.cells[column].strip()):
            raise InputError(f"{line.place}: the {self.names[column]} is empty")
        return text

    def file(self, line: Line, column: int) -> str:
        """A path from the table's folder. Windows' backslashes count as slashes."""
        return self.text(line, column).replace("\\", "/")

    def numbers(self, line: Line, columns: Sequence[int]) -> Array:
        try:
            return np.array([line.cells[column] for column in columns], dtype=float)
        except ValueError:
            return np.array([self.number(line, column) for column in columns])

    def number(self, line: Line, column: int) -> float:
        """NaN stands for an empty cell."""
        text = line.cells[column].strip().replace("−", "-")
        try:
            text = text.replace(",", ".") if self.decimal_comma else text
            return np.nan if text.lower() in _MISSING else float(text)
        except ValueError:
            raise InputError(
                f"{line.place}: {line.cells[column]!r:.40} in the column {self.names[column]!r} "
                "is not a number such as 12 or 0.5"
            ) from None


def read_table(path: Path, known_names: Sequence[str], needs_header: bool = True) -> Table:
    """The header is the first full line with one of `known_names`. Titles may lie above it."""
    separator, lines = read_cells(path)
    top, wanted = list(islice(lines, _LINES_SAMPLED)), set(map(_plain, known_names))
    for at, line in enumerate(top):
        widths = [len(below.cells) for below in top[at + 1 : at + 4]] or [len(line.cells)]
        is_full = len(line.cells) in widths if separator == " " else line.filled > 1
        if is_full and not wanted.isdisjoint(names := list(map(_plain, line.cells))):
            return Table(path, names, _body(chain(top[at + 1 :], lines), names), separator != ",")
    start = next((at for at in range(len(top)) if not _is_heading(top[at], top[at + 1 :])), None)
    # A heading that is as wide as the data is a header, with other names.
    if needs_header or start is None or any(t.filled >= top[start].filled for t in top[:start]):
        raise NoHeader(f"{path}: found no header line with a column named {known_names[0]!r}")
    first = list(map(_plain, top[start].cells))
    # pandas writes the columns' numbers as a header, and no name above its index.
    has_index = first == ["", *map(str, range(len(first) - 1))]
    numbers = list(map(str, range(len(first) - has_index - (not first[-1]))))
    start += first[has_index:][: len(numbers)] == numbers
    names = [""] * has_index + [f"column_{int(number) + 1}" for number in numbers]
    return Table(path, names, _body(chain(top[start:], lines), names), separator != ",", False)


def read_cells(path: Path, separators: str = "\t;|, ") -> tuple[str, Iterator[Line]]:
    """The separator that splits the most lines alike, and the lines that hold anything."""
    top = list(islice(read_lines(path), _LINES_SAMPLED))

    def lines_split_alike(separator: str) -> float:
        widths = Counter(len(line.cells) for line in _split(path, iter(top), separator))
        # Names and titles have spaces too. In a tie a comma loses, since it may be a decimal one.
        return max([0, *(widths[n] for n in widths if n > 1)]) / (2 if separator == " " else 1)

    separator = max(separators, key=lines_split_alike)
    return separator, _split(path, read_lines(path), separator)


def read_lines(path: Path) -> Iterator[str]:
    """Of UTF-8 text, plain or compressed."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as stream:
            while line := stream.readline(MOST_LINE_CHARACTERS + 1):
                if len(line) > MOST_LINE_CHARACTERS:
                    cause = f"a line is past the limit of {MOST_LINE_CHARACTERS:,} characters"
                    raise InputError(f"{path}: {cause}")
                yield line
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text ({error.reason}); save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or f'cut off or damaged ({error})'}") from None


def _split(path: Path, lines: Iterator[str], separator: str) -> Iterator[Line]:
    if separator == " ":  # `np.savetxt` starts its header with "# "
        lines = (line.removeprefix("#").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip(" ,;\t") for cell in cells):
                yield Line(f"{path}:{reader.line_num}", cells)
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: not valid CSV ({error})") from None


def _is_heading(line: Line, below: list[Line]) -> bool:
    """It has words: more than the lines below, or in fewer cells."""

    def words(line: Line) -> int:
        cells = (cell.strip().lower() for cell in line.cells)
        return sum(not (c in _MISSING or is_number(c) or re.search(r"\.\w+$", c)) for c in cells)

    is_short = line.filled < min((other.filled for other in below[-5:]), default=2)
    return words(line) > max(map(words, below[-5:]), default=1) or (is_short and words(line) > 0)


def _body(lines: Iterator[Line], names: list[str]) -> Iterator[Line]:
    needed = max((column + 1 for column, name in enumerate(names) if name), default=0)
    for place, cells in lines:
        if all(_plain(cell) == name for cell, name in zip(cells, names[:needed], strict=False)):
            continue  # the header again, where two files were joined
        if len(cells) < needed or any(map(str.strip, cells[len(names) :])):
            raise InputError(f"{place}: {len(cells)} cells, but the header has {needed}")
        yield Line(place, cells)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def _plain(name: str) -> str:
    return "_".join(name.strip().strip('"#\ufeff').replace("-", " ").lower().split())
