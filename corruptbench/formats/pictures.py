"""From a list of image files to labelled images, which are decoded only when they are read."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout, Raw, spelled, spelled_groups
from corruptbench.formats.image.file import (
    FILE_SCALE,
    Header,
    Picture,
    read_header,
    read_picture,
    read_samples,
)
from corruptbench.formats.image.wide_samples import WideScale
from corruptbench.formats.limits import check_count, check_set
from corruptbench.formats.locations import ImagePath, content_of
from corruptbench.formats.preprocessing import Preprocessing, Size
from corruptbench.images import Array

_SAMPLED_HEADERS = 100


class Listed(NamedTuple):
    file: ImagePath
    label: str
    group: str | None = None
    line: str | None = None  # of the manifest
    id: str | None = None  # by default, the file's path from the listing's folder


@dataclass(frozen=True, eq=False)
class ImageFiles:
    """Pixels on `FILE_SCALE`. Files differ in size, so each is preprocessed as it is decoded."""

    listed: Sequence[Listed]
    steps: Preprocessing
    size: Size
    wide: WideScale = field(default_factory=WideScale)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.listed), *self.size, self.steps.channels

    def take(self, rows: Array) -> "ImageFiles":
        return replace(self, listed=[self.listed[row] for row in rows.tolist()])

    def read(self) -> Array:
        images = np.empty(self.shape, dtype=np.uint8)
        for row, picture in enumerate(self.pictures()):
            image = self.steps.resize_and_crop(picture.pixels)
            images = images.astype(np.promote_types(images.dtype, image.dtype), copy=False)
            images[row] = image
        return images

    def digest(self) -> str:
        """With the bytes at hand each header is checked, so a bad file stops a run at its start."""
        digest = hashlib.sha256(repr(self.steps).encode())
        if self.wide != WideScale(self.wide.stated):
            digest.update(repr(self.wide).encode())
        for item in self.listed:
            with _on_line(item):
                content = content_of(item.file)
                _check_size(item.file, read_header(item.file, content).size, self.steps, self.size)
            digest.update(hashlib.sha256(content).digest())
        return digest.hexdigest()

    def pictures(self) -> Iterator[Picture]:
        """Each file before resizing and cropping."""
        for item in self.listed:
            with _on_line(item):
                picture = read_picture(item.file, self.steps.colour, self.wide)
                _check_size(item.file, picture.pixels.shape[:2], self.steps, self.size)
            yield picture


def from_pictures(path: Path, listed: Sequence[Listed], layout: Layout) -> Raw:
    if not listed:
        raise InputError(f"{path}: it holds no images")
    for name in ("shape", "order"):
        if getattr(layout, name) is not None:
            cause = f"`{name}` is for arrays; image files have their own, which `resize` changes"
            raise InputError(f"{path}: {cause}")
    steps, headers = layout.preprocessing, _sampled_headers(listed)
    finals = {item.file: steps.size_after(head.size, item.file) for item, head in headers.items()}
    ((final, _),) = Counter(finals.values()).most_common(1)
    check_count(path, len(listed))
    check_set(next(file for file, size in finals.items() if size == final), 1, final)
    for item, header in headers.items():
        with _on_line(item):
            _check_size(item.file, header.size, steps, final)
    doubtful = [item for item, header in headers.items() if not (header.is_grey or steps.colour)]
    samples = (read_samples(item.file) for item, header in headers.items() if header.is_wide)
    files = ImageFiles(listed, steps, final, WideScale.of(samples, layout.scale))
    labels = spelled((item.label for item in listed), path, "label")
    groups = [item.group for item in listed if item.group] or None
    return Raw(
        path,
        files,
        labels,
        spelled_groups(groups, path, len(labels)),
        ids=np.array([item.id or _id(path, item.file) for item in listed]),
        places=[item.line or str(item.file) for item in listed],
        sizes=frozenset(header.size for header in headers.values()),
        was_colour=any(p.was_colour for p in replace(files, listed=doubtful).pictures()),
        type_scale=FILE_SCALE,
        from_image_files=True,
    )


def read_alike(train: Raw, test: Raw) -> tuple[Raw, Raw]:
    """So that one value is one grey in both sets. Beside an array, `scale` is the array's."""
    scales = [raw.pixels.wide for raw in (train, test) if isinstance(raw.pixels, ImageFiles)]

    def with_joint_scale(raw: Raw) -> Raw:
        if not isinstance(raw.pixels, ImageFiles):
            return raw
        wide = WideScale.joined(*scales) if len(scales) == 2 else scales[0]._replace(stated=None)
        return replace(raw, pixels=replace(raw.pixels, wide=wide))

    return with_joint_scale(train), with_joint_scale(test)


def _id(listing: Path, file: ImagePath) -> str:
    if isinstance(file, Path) and file.is_relative_to(listing.parent):
        return file.relative_to(listing.parent).as_posix()
    return str(file)


def _sampled_headers(listed: Sequence[Listed]) -> dict[Listed, Header]:
    headers = {}
    for item in listed[:: 1 + len(listed) // _SAMPLED_HEADERS]:
        with _on_line(item):
            headers[item] = read_header(item.file, content_of(item.file))
    return headers


def _check_size(file: ImagePath, size: Size, steps: Preprocessing, final: Size) -> None:
    if (own := steps.size_after(size, file)) != final:
        advice = "`crop` as well" if steps.resize else "`resize: [HEIGHT, WIDTH]`"
        raise InputError(
            "{} is {}×{}, but most of the images are {}×{}; to give them one size, set {}".format(
                file, *own, *final, advice
            )
        )


@contextmanager
def _on_line(item: Listed) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{item.line}: {error}" if item.line else str(error)) from None


def files_behind(*sets: Raw | None) -> list[Path]:
    """The image files that these sets are read from."""
    lists = [raw.pixels.listed for raw in sets if raw and isinstance(raw.pixels, ImageFiles)]
    return [item.file for listed in lists for item in listed if isinstance(item.file, Path)]
