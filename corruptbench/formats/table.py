"""CSV files as people and spreadsheets save them. The header is found by a column's name."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import HasNoLabels
from corruptbench.formats.limits import MOST_IMAGES
from corruptbench.formats.names import a_few, is_image_name
from corruptbench.formats.text import lines_of
from corruptbench.images import Array

_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50
_MISSING = ("", "na", "n/a", "#n/a", "null")
_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+\.?(e[-+]?\d+)?|nan", re.IGNORECASE)


class Line(NamedTuple):
    place: str
    cells: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]  # in lower case, with `_` for spaces and hyphens
    lines: Iterator[Line]  # those below the header that hold anything; read as they are asked for
    most_lines: int
    decimal_comma: bool
    has_header: bool = True  # without one, the columns are named by their numbers from 1

    def find(self, *choices: str) -> int | None:
        for name in map(_plain, choices):
            if self.names.count(name) > 1:
                raise InputError(f"{self.path}: two columns are named {name!r}")
            if name in self.names:
                return self.names.index(name)
        return None

    def require(self, *choices: str) -> int:
        if (column := self.find(*choices)) is None:
            found = a_few(map(repr, self.names))
            raise InputError(f"{self.path}: no column is named {choices[0]!r}; it has {found}")
        return column

    def text(self, line: Line, column: int) -> str:
        if not (text := line.cells[column].strip()):
            raise InputError(f"{line.place}: the {self.names[column]} is empty")
        return text

    def file(self, line: Line, column: int) -> Path:
        """A path, relative to the table. Windows' backslashes count as slashes."""
        return self.path.parent / self.text(line, column).replace("\\", "/")

    def numbers(self, line: Line, columns: Sequence[int]) -> Array:
        """NaN stands for an empty cell."""
        try:
            return np.array([line.cells[column] for column in columns], dtype=float)
        except ValueError:
            return np.array([self._number(line, column) for column in columns])

    def _number(self, line: Line, column: int) -> float:
        text = line.cells[column].strip().replace("−", "-")
        try:
            text = text.replace(",", ".") if self.decimal_comma else text
            return np.nan if text.lower() in _MISSING else float(text)
        except ValueError:
            raise InputError(
                f"{line.place}: {line.cells[column]!r:.40} in the column {self.names[column]!r} "
                "is not a number such as 12 or 0.5"
            ) from None


@contextmanager
def open_table(path: Path, known_names: Sequence[str], bare: bool = False) -> Iterator[Table]:
    """The header is the first line with several columns, one of them among `known_names`.

    With `bare`, a table of numbers or of image files may go without one.
    """
    with closing(lines_of(path)) as lines:
        top = list(islice(lines, _MOST_LINES_ABOVE_HEADER))
        filled = (line for line in chain(top, lines) if line.strip(f' "\n{_DELIMITERS}'))
        most_lines = sum(1 for _ in islice(filled, MOST_IMAGES + 2))
    for delimiters in (_DELIMITERS, " "):  # spaces last, since any title has them
        header = _find_header(top, known_names, delimiters)
        if start := header or (_find_bare_start(top, delimiters) if bare else None):
            break
    else:
        raise HasNoLabels(f"{path}: found no header line with a column named {known_names[0]!r}")
    above, delimiter = start
    with closing(lines_of(path)) as lines:
        rows = _rows(path, islice(lines, above, None), delimiter, above)
        first = next(rows)
        names = [_plain(name) for name in first.cells]
        if header:
            yield Table(path, names, _body(rows, names), most_lines - 1, delimiter != ",")
            return
        # pandas writes the columns' numbers as a header, and no name above the rows' numbers.
        is_numbered = [name for name in names if name] == list(map(str, range(len(names) - 1)))
        is_numbered |= names == list(map(str, range(len(names))))
        skipped = int(is_numbered and not names[0])
        count = len(names) - (not names[-1]) - skipped
        names = [""] * skipped + [f"column_{number + 1}" for number in range(count)]
        body = _body(rows if is_numbered else chain([first], rows), names)
        yield Table(path, names, body, most_lines, delimiter != ",", has_header=False)


def _find_header(lines: list[str], names: Sequence[str], delimiters: str) -> tuple[int, str] | None:
    """How many lines lie above it, and the delimiter."""
    wanted = set(map(_plain, names))
    for above, line in enumerate(lines):
        for delimiter in sorted(delimiters, key=line.count, reverse=True):
            cells = [_plain(cell) for cell in line.split(delimiter)]
            width, below = sum(map(bool, cells)), "".join(lines[above + 1 : above + 2])
            is_title = delimiter == " " and width != len(below.split())
            if width > 1 and not is_title and not wanted.isdisjoint(cells):
                return above, delimiter
    return None


def _find_bare_start(lines: list[str], delimiters: str) -> tuple[int, str] | None:
    """The first line of data, unless a line as wide lies above it: a header that we cannot use."""
    for above, line in enumerate(lines):
        for delimiter in reversed(delimiters):  # commas last, since they may be decimal ones
            cells = [cell.strip(' "\n') for cell in line.split(delimiter)]
            filled = [cell for cell in cells if cell]
            words = [c for c in filled if not is_number(c) and c.lower() not in _MISSING]
            lists_file = len(filled) == 2 and any(map(is_image_name, filled))
            if lists_file or (len(filled) > 4 and len(words) < 2):
                widths = (len(re.findall(rf'[^{delimiter}\n"]+', t)) for t in lines[:above])
                return None if max(widths, default=0) >= len(filled) else (above, delimiter)
    return None


def _rows(path: Path, lines: Iterator[str], delimiter: str, above: int) -> Iterator[Line]:
    if delimiter == " ":  # `np.savetxt` starts its header with "# "
        lines = (line.removeprefix("#").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Line(f"{path}:{above + reader.line_num}", cells)
    except csv.Error as error:
        raise InputError(f"{path}:{above + reader.line_num}: not valid CSV ({error})") from None


def _body(rows: Iterator[Line], names: list[str]) -> Iterator[Line]:
    needed = max(column for column, name in enumerate(names) if name) + 1
    for place, cells in rows:
        if all(_plain(cell) == name for cell, name in zip(cells, names[:needed], strict=False)):
            continue  # the header again, where two files were joined
        if len(cells) < needed or any(map(str.strip, cells[len(names) :])):
            raise InputError(f"{place}: {len(cells)} cells, but the header has {needed}")
        yield Line(place, cells)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"#\ufeff').strip().lower())
