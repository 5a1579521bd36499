"""A CSV with a `label` column, and either a `path` column or one column for each pixel.

Without a header, the label comes first or last, beside the pixels or beside a path.
"""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import FileList, HasNoLabels, Layout, Raw
from corruptbench.formats.limits import MOST_IMAGES, check_array, check_count, check_set
from corruptbench.formats.names import is_image_name, natural, report_left_out
from corruptbench.formats.readers.arrays import flat_shape, from_arrays
from corruptbench.formats.readers.image_files import from_image_files
from corruptbench.images import Array
from corruptbench.io.table import Line, NoHeader, Table, is_number, read_table

_LABELS = ("label", "labels", "class", "target")
_PATHS = ("path", "file", "filename", "file_name", "filepath", "file_path", "image")
_LINES_TO_JUDGE_BY = 2000
_SAVETXT_NUMBER = re.compile(r"-?\d\.\d+e[-+]\d\d")


def read(path: Path, layout: Layout) -> Raw:
    needs_header = layout.labels_key not in (None, "first", "last")
    try:
        table = read_table(path, _label_names(layout), needs_header)
    except NoHeader as error:
        raise HasNoLabels(str(error)) from None
    group = table.require(layout.groups_key) if layout.groups_key else table.find("group")
    file = table.require(layout.images_key) if layout.images_key else table.find(*_PATHS)
    if table.has_header:
        label = table.require(*_label_names(layout))
    else:
        table, label, file = _columns_without_header(table, layout)
    if file is None:
        return _pixels(table, label, group, layout)
    lines = list(islice(table.lines, MOST_IMAGES + 1))
    names = [table.file(line, file) for line in lines]
    places = np.array([line.place for line in lines], dtype=object)
    files = FileList(path.parent, np.array(list(map(os.fsencode, names))), places)
    labels = [table.text(line, label) for line in lines]
    groups = None if group is None else [table.text(line, group) for line in lines]
    ids = [Path(name).as_posix() for name in names]
    return from_image_files(path, layout, files, ids, labels, groups)


def _label_names(layout: Layout) -> tuple[str, ...]:
    return (layout.labels_key,) if layout.labels_key else _LABELS


def _columns_without_header(table: Table, layout: Layout) -> tuple[Table, int, int | None]:
    """The table, unread, and its columns of labels and of paths."""
    top = list(islice(table.lines, _LINES_TO_JUDGE_BY))
    table = replace(table, lines=chain(top, table.lines))
    first, last = table.names.index("column_1"), len(table.names) - 1
    if last - first == 1 and top:
        lists_file_first = is_image_name(top[0].cells[first].strip())
        return (table, last, first) if lists_file_first else (table, first, last)
    count = last - first + 1
    if count == math.prod(layout.shape or layout.expected_shape or [math.isqrt(count)] * 2):
        cause = f"its {count} columns are a whole image; add a column of labels, or set `shape`"
        raise HasNoLabels(f"{table.path}: {cause}")
    if layout.labels_key is None and top and not _labels_come_first(table, top, first, last):
        raise InputError(
            f"{table.path}: it has no header, and its first column does not look like the labels. "
            "Set `labels_key: first` or `labels_key: last`, or add a header that names the `label`"
        )
    return table, last if layout.labels_key == "last" else first, None


def _labels_come_first(table: Table, top: list[Line], first: int, last: int) -> bool:
    """A corner pixel has fractions, or values that are spread much as its neighbour's are."""
    for column in (first, last):
        cells = [line.cells[column].strip() for line in top]
        if not all(map(is_number, filter(None, cells))):
            return column == first
    columns = (first, first + 1, last - 1, last)
    start, second, before_end, end = np.array([table.numbers(line, columns) for line in top]).T
    if (start % 1).any() or not np.ptp(start):
        return False
    lead = _unlikeness(start, second) - _unlikeness(end, before_end)
    is_plain = lead > min(0.5, 1.5 / math.sqrt(len(top)))  # beyond chance
    has_too_many = 1 < len(set(end)) < len(set(start)) / 2 and np.mean(end == np.median(end)) < 0.8
    return bool((end % 1 > 0).any() or (is_plain and not has_too_many))


def _unlikeness(one: Array, other: Array) -> float:
    """Kolmogorov and Smirnov's distance, for samples of one size."""
    ranks = [np.searchsorted(np.sort(each), [one, other], "right") for each in (one, other)]
    return float(np.abs(ranks[0] - ranks[1]).max() / len(one))


def _label(table: Table, line: Line, column: int) -> str:
    """`np.savetxt` writes the class 5 as 5.000000000000000000e+00, and pandas as 5.0."""
    text = table.text(line, column)
    is_float = is_number(text) and re.search("[.,e]", text)
    if _SAVETXT_NUMBER.fullmatch(text) or (is_float and not table.has_header):
        number = float(text.replace(",", ".").replace("−", "-"))
        return str(int(number)) if number.is_integer() else str(number)
    return text


def _pixels(table: Table, label: int, group: int | None, layout: Layout) -> Raw:
    path, columns = table.path, _pixel_columns(table, (label, group), layout)
    if len(columns) < 2:
        cause = "it needs a `path` column (`images_key` names another), or a column for each pixel"
        raise InputError(f"{path}: {cause}")
    check_set(path, 1, flat_shape(path, len(columns), layout))
    labels, groups, places = list[str](), list[str](), list[str]()

    def images() -> Iterator[Array]:
        for count, line in enumerate(table.lines, 1):
            check_count(path, count)
            check_array(path, (count, len(columns)))
            labels.append(_label(table, line, label))
            groups.extend([] if group is None else [_label(table, line, group)])
            places.append(line.place)
            yield table.numbers(line, columns)

    pixels = np.fromiter(images(), np.dtype((float, len(columns))))
    if len(labels) > 2 and labels.count(labels[-1]) == 1 and _ends_with_totals(pixels):
        raise InputError(f"{places[-1]}: the row {labels[-1]!r} sums the others; delete it")
    raw = from_arrays(path, layout, pixels, np.array(labels), np.array(groups) if groups else None)
    return replace(raw, places=np.array(places, dtype=object))


def _ends_with_totals(pixels: Array) -> bool:
    """Such a row would pass for an image, and its values would set the scale."""
    return bool(np.allclose(pixels[-1], np.nansum(pixels[:-1], axis=0), rtol=1e-3, atol=1e-6))


def _pixel_columns(table: Table, taken: tuple[int | None, ...], layout: Layout) -> list[int]:
    """Where most names differ by numbers alone (`pixel7`, `3x4`), those; or else all with names."""
    names = {i: name for i, name in enumerate(table.names) if name and i not in taken}
    for name, count in Counter(names.values()).most_common(1):
        if count > 1:
            raise InputError(f"{table.path}: two columns are named {name!r}")
    patterns = {column: re.sub(r"\d+", "0", name) for column, name in names.items()}
    for usual, count in Counter(patterns.values()).most_common(1):
        if count > max(1, len(names) / 2):
            others = [repr(names.pop(column)) for column in patterns if patterns[column] != usual]
            report_left_out(table.path, "as columns that are not pixels", others)
            if usual.count("0") == 1:  # sorting as text puts pixel10 before pixel2
                return sorted(names, key=lambda column: int(re.sub(r"\D", "", names[column])))
    columns = {name: column for column, name in names.items()}
    shared = [name for name in _reference_names(table, layout) if name in columns]
    order = shared if sorted(shared) == sorted(columns) else list(columns)
    if order == sorted(order):  # as text, which puts r10c0 before r2c0
        order.sort(key=natural)
    return [columns[name] for name in order]


def _reference_names(table: Table, layout: Layout) -> list[str]:
    """A data set's tables may have their columns in different orders."""
    if layout.reference and layout.reference != table.path:
        with suppress(InputError):
            return read_table(layout.reference, _label_names(layout)).names
    return []
