"""From a list of image files to labelled images."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout, Raw, spelled, spelled_groups
from corruptbench.formats.image_file import ImagePath, read_grey, resized, size_of
from corruptbench.formats.limits import check_set


class Listed(NamedTuple):
    file: ImagePath
    label: str
    group: str | None = None
    line: str | None = None  # of the manifest


def from_pictures(path: Path, listed: Sequence[Listed], layout: Layout) -> Raw:
    if not listed:
        raise InputError(f"{path}: it holds no images")
    for name in ("shape", "order"):
        if getattr(layout, name) is not None:
            cause = f"`{name}` is for arrays; image files have their own, which `resize` changes"
            raise InputError(f"{path}: {cause}")
    shape = layout.resize or _commonest_size(listed)
    check_set(path, len(listed), shape)
    pixels = np.empty((len(listed), *shape), dtype=np.float32)
    sizes, was_colour = set(), False
    for row, item in enumerate(listed):
        with _on_line(item):
            grey = read_grey(item.file)
            if layout.resize is None and grey.pixels.shape != shape:
                raise InputError(
                    "{} is {}×{}, but most of the images are {}×{}; to give them one size, set "
                    "`resize: [HEIGHT, WIDTH]`".format(item.file, *grey.pixels.shape, *shape)
                )
        pixels[row] = resized(grey.pixels, shape)
        sizes.add(grey.pixels.shape)
        was_colour |= grey.was_colour
    labels = spelled((item.label for item in listed), path, "label")
    groups = spelled_groups(
        [item.group for item in listed if item.group] or None, path, len(labels)
    )
    places = [item.line or str(item.file) for item in listed]
    return Raw(path, pixels, labels, groups, frozenset(sizes), places, was_colour, True)


def _commonest_size(listed: Sequence[Listed]) -> tuple[int, int]:
    sizes: Counter[tuple[int, int]] = Counter()
    for item in listed[:: 1 + len(listed) // 100]:
        with _on_line(item):
            sizes[size_of(item.file)] += 1
    return sizes.most_common(1)[0][0]


@contextmanager
def _on_line(item: Listed) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{item.line}: {error}" if item.line else str(error)) from None
