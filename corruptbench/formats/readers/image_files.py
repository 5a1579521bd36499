"""From a list of image files to labelled images, which are decoded only when they are read."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.base import FileList, Layout, Raw, checked_names
from corruptbench.formats.image.content import content_of
from corruptbench.formats.image.file import Picture, read_header, read_picture, read_samples
from corruptbench.formats.limits import check_count, check_set
from corruptbench.formats.preprocessing import Preprocessing, Size
from corruptbench.formats.scales import DeepScale, OffScale
from corruptbench.images import FILE_SCALE, Array, PixelScale

_SAMPLED_HEADERS = 100

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class ImageFiles:
    """Pixels on `FILE_SCALE`. Files differ in size, so each is preprocessed as it is decoded."""

    files: FileList
    steps: Preprocessing
    size: Size
    deep: DeepScale = field(default_factory=DeepScale)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.files), *self.size, self.steps.channels

    def take(self, indices: Array) -> "ImageFiles":
        return replace(self, files=self.files.take(indices))

    def read(self) -> Array:
        images = np.empty(self.shape, dtype=np.uint8)
        for index, picture in enumerate(self.pictures()):
            image = self.steps.resize_and_crop(picture.pixels)
            images = images.astype(np.promote_types(images.dtype, image.dtype), copy=False)
            images[index] = image
        return images

    def pictures(self) -> Iterator[Picture]:
        """Each file before resizing and cropping."""

        def checked(path: Path) -> Picture:
            picture = read_picture(path, self.steps.colour, self.deep)
            self.check_size(path, picture.pixels.shape[:2])
            return picture

        return _each(self.files, checked)

    def digest(self) -> str:
        """With the bytes at hand each header is checked, so a bad file stops a run at its start."""

        def checked(path: Path) -> bytes:
            self.check_size(path, read_header(path, content := content_of(path)).size)
            return hashlib.sha256(content).digest()

        parts = [repr((self.steps, self.deep)).encode(), *_each(self.files, checked)]
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def check_size(self, path: Path, size: Size) -> None:
        if (own := self.steps.size_after(size, path)) != self.size:
            sizes = "{}×{}, but most of the images are {}×{}".format(*own, *self.size)
            advice = "`crop` as well" if self.steps.resize else "`resize: [HEIGHT, WIDTH]`"
            raise InputError(f"{path} is {sizes}; to give them one size, set {advice}")


def from_image_files(
    path: Path,
    layout: Layout,
    files: FileList,
    ids: list[str],
    labels: list[str] | None,
    groups: list[str] | None = None,
) -> Raw:
    if not files:
        raise InputError(f"{path}: it holds no images")
    check_count(path, len(files))
    if name := "shape" if layout.shape else layout.order and "order":
        cause = f"`{name}` is for arrays; image files have their own, which `resize` changes"
        raise InputError(f"{path}: {cause}")
    steps, sample = layout.preprocessing, files.take(np.s_[:: 1 + len(files) // _SAMPLED_HEADERS])
    headers = dict(zip(sample, _each(sample, lambda p: read_header(p, content_of(p))), strict=True))
    finals = {file: steps.size_after(header.size, file) for file, header in headers.items()}
    ((size, _),) = Counter(finals.values()).most_common(1)
    check_set(next(file for file in finals if finals[file] == size), 1, size)
    pixels = ImageFiles(files, steps, size)
    list(_each(sample, lambda file: pixels.check_size(file, headers[file].size)))
    turned = [] if steps.colour else [file for file in headers if not headers[file].is_grey]
    return Raw(
        path,
        pixels,
        checked_names(labels, path, "label", len(files)),
        checked_names(groups, path, "group", len(files)),
        np.array(ids),
        np.array(list(map(str, files)), dtype=object) if files.lines is None else files.lines,
        files,
        deep_files=[file for file, header in headers.items() if header.is_deep],
        sizes=frozenset(header.size for header in headers.values()),
        was_colour=any(headers[file].is_deep or read_picture(file).was_colour for file in turned),
        has_file_scale=True,
    )


def judge_depth(
    sets: Sequence[Raw], stated: PixelScale | None
) -> tuple[list[Raw], PixelScale | None]:
    """The sets with one `DeepScale` for all their files, and `stated` as it then applies."""
    samples = (read_samples(path) for raw in sets for path in raw.deep_files)
    try:  # beside an array, `scale` is the array's
        deep = DeepScale.of(samples, stated if all(raw.files for raw in sets) else None)
    except OffScale as error:
        raise InputError(f"{sets[0].path}: {error}") from None
    judged = [
        replace(raw, pixels=replace(raw.pixels, deep=deep))
        if isinstance(raw.pixels, ImageFiles)
        else raw
        for raw in sets
    ]
    return judged, FILE_SCALE if deep.stated else stated


def _each(files: FileList, read: Callable[[Path], T]) -> Iterator[T]:
    """An error also names the line of the CSV file that lists the image."""
    for index, path in enumerate(files):
        try:
            yield read(path)
        except InputError as error:
            line = "" if files.lines is None else f"{files.lines[index]}: "
            raise InputError(f"{line}{error}") from None
