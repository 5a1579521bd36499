"""LIBSVM text: a label, then `index:value` for each pixel that is not zero.

A file states neither how many pixels an image has nor whether it counts them from 0 or 1. Both
are settled for the training and the test file together, so that the two cannot be read apart.

Failing all else, the pixels tell. Neighbours are correlated over a set of images, so a pixel is
most like the one a whole row further on, and a row's last pixel is unlike the next row's first.
"""

import io
import logging
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout, Raw
from corruptbench.formats.limits import check_array, check_count, check_set
from corruptbench.formats.readers.arrays import flat_shape, from_arrays
from corruptbench.formats.reading import format_of
from corruptbench.images import Array
from corruptbench.io.table import read_lines

_STATED_BASE = re.compile(r"# Column indices are (zero|one)-based")  # scikit-learn's comment
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)
_PAIR = re.compile(r"\d+:\S+")
_SMOOTH = 0.3  # neighbours in noise correlate by 0, in 8×8 digits by 0.5, and in faces by 0.9
_CLEAR_LEAD = 0.1
_SAMPLE = 2000  # images

log = logging.getLogger(__name__)


class _Parsed(NamedTuple):
    labels: list[str]
    values: Any  # sparse, with a column for each index as the file writes it
    zero_based: bool | None  # as a comment states it


def read(path: Path, layout: Layout) -> Raw:
    files, layout = [_parse(path)], replace(layout, shape=layout.shape or layout.expected_shape)
    other = layout.partner
    if other and other != path and other.is_file() and format_of(other) in ("libsvm", None):
        files.append(_parse(other))
    if not any(file.values.nnz for file in files):
        raise InputError(f"{path}: no line has LIBSVM's `index:value`; a table needs `format: csv`")
    for file in files:
        file.values.resize(len(file.labels), max(file.values.shape[1] for file in files))
    first, size = _pixel_indices(path, files, layout)
    files[0].values.resize(len(files[0].labels), first + size)
    pixels = files[0].values[:, first:].toarray()
    names = _one_spelling({label for file in files for label in file.labels})
    return from_arrays(path, layout, pixels, np.array([names[label] for label in files[0].labels]))


def _parse(path: Path) -> _Parsed:
    # scikit-learn takes only numbers as labels, so they are kept here and it is given zeros.
    labels, content, width, zero_based = [], io.BytesIO(), 1, None
    for number, line in enumerate(read_lines(path), 1):
        if stated := _STATED_BASE.match(line):
            zero_based = stated[1] == "zero"
        if not (words := line.partition("#")[0].split()):
            continue
        label, pairs = words[0], words[2 if "".join(words[1:2]).startswith("qid:") else 1 :]
        if ":" in label or not all(map(_PAIR.fullmatch, pairs[:1] + pairs[-1:])):
            raise InputError(f"{path}:{number}: expected LIBSVM's `label index:value ...`")
        if re.fullmatch(r"\d+(,\d+)+", label):
            raise InputError(f"{path}:{number}: several labels ({label}); an image has one class")
        width = max([width, *(int(pair.partition(":")[0]) + 1 for pair in pairs[-1:])])
        labels.append(label)
        check_count(path, len(labels))
        check_array(path, (len(labels), width - 1))
        content.write(" ".join(["0", *pairs, "\n"]).encode())
    if not labels:
        raise InputError(f"{path}: it holds no images")
    content.seek(0)
    try:
        values, _ = load_svmlight_file(content, n_features=width, zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path}: expected LIBSVM's `label index:value ...` ({error})") from None
    return _Parsed(labels, values, zero_based)


def _pixel_indices(path: Path, files: list[_Parsed], layout: Layout) -> tuple[int, int]:
    """The index of an image's first pixel, and how many it has."""
    values = sparse.vstack([file.values for file in files], format="csr")
    first, highest = _stated_first_index(path, files, layout), values.shape[1] - 1
    if layout.shape:
        size = max(math.prod(layout.shape), highest + (first == 0))
    else:  # the highest index has to be the last pixel of a square
        is_square_from_zero = math.isqrt(highest + 1) ** 2 == highest + 1
        size = highest + (first == 0 or (first is None and is_square_from_zero))
    height, width = flat_shape(path, size, layout)
    check_set(path, len(files[0].labels), layout.preprocessing.size_after((height, width), path))
    check_array(path, (len(files[0].labels), size))
    if not layout.shape and (wider := _wider_row_shown(values, width)):
        raise InputError(
            f"{path}: the pixels that are not zero would fill {height}×{width}, but they line up "
            f"in rows of {wider}; set `shape: [HEIGHT, WIDTH]`"
        )
    if first is not None or highest == size:
        return 1 if first is None else first, size
    values.resize(values.shape[0], size + 1)
    first = _first_index_shown(values, height if layout.order == "columns" else width)
    if first is None:
        found = f"no line has the index 0 or {size}"
        if not layout.shape:
            found = f"{highest} pixels an image, or {size} if it counts from 0"
        raise InputError(
            f"{path}: {found}, and it cannot be told whether it counts from 0 or from 1; set "
            f"{'' if layout.shape else '`shape` and '}`zero_based`: true if scikit-learn wrote it "
            "with its defaults, or false for LIBSVM's own counting"
        )
    log.info("%s: judged by the images' edges, its pixels count from %d", path, first)
    return first, size


def _stated_first_index(path: Path, files: list[_Parsed], layout: Layout) -> int | None:
    """By the setting, by a comment, or by the index 0 itself."""
    stated = {file.zero_based for file in files} - {None}
    if layout.zero_based is not None:
        stated = {layout.zero_based}
    if len(stated) > 1:
        raise InputError(f"{path} and {layout.partner} count pixels differently; save both alike")
    has_zero = any((file.values.indices == 0).any() for file in files)
    if has_zero and False in stated:
        raise InputError(f"{path}: stated to count pixels from 1, but the set has the index 0")
    return 0 if has_zero or True in stated else 1 if stated else None


def _one_spelling(labels: set[str]) -> dict[str, str]:
    """`+1`, `1` and `1.0` are one number to LIBSVM. It keeps the shortest spelling in use."""
    shortest: dict[float | str, str] = {}
    return {
        label: shortest.setdefault(float(label) if _NUMBER.fullmatch(label) else label, label)
        for label in sorted(labels, key=lambda label: (len(label), label))
    }


def _wider_row_shown(flat: Any, width: int) -> int | None:
    """The length of the images' rows in this sparse matrix, if it is plainly more than `width`."""
    sample = flat[:_SAMPLE].toarray()
    likeness = {lag: _likeness_at(sample, lag) for lag in range(width, 2 * width)}
    best = max(likeness, key=likeness.__getitem__)
    is_plain = likeness[best] > _SMOOTH and 1 - likeness[best] < 0.85 * (1 - likeness[width])
    return best if is_plain else None


def _first_index_shown(flat: Any, width: int) -> int | None:
    """Whether the images start at column 0 or 1 of this sparse matrix, if they show it.

    The columns `width`, 2 × `width`, ... each start a row in the first case, and end one in the
    second. They belong with the neighbour that they are more like.
    """
    sample = flat[:_SAMPLE].toarray()
    if width < 3 or _likeness_at(sample, width) < max(_SMOOTH, _likeness_at(sample, width - 1)):
        return None
    turns = np.arange(width, flat.shape[1] - 1, width)
    before, turn, after = (flat[:, turns + step].toarray() for step in (-1, 0, 1))
    lead = _correlation(turn, after) - _correlation(before, turn)
    chance = 4 / np.sqrt(max(turn.size, 1))
    return None if abs(lead) < max(_CLEAR_LEAD, chance) else int(lead < 0)


def _likeness_at(flat: Array, lag: int) -> float:
    return _correlation(flat[:, :-lag], flat[:, lag:])


def _correlation(first: Array, second: Array) -> float:
    first, second = (np.nan_to_num(pixels - pixels.mean(axis=0)) for pixels in (first, second))
    spread = np.sqrt(np.vdot(first, first) * np.vdot(second, second))
    return float(np.vdot(first, second) / spread) if spread else 0.0
