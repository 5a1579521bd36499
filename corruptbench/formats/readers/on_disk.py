"""Arrays that stay in their files, and are read a few images at a time."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.formats.limits import check_array, check_count
from corruptbench.images import Array, digest_of_values


@dataclass(frozen=True)
class FileArray:
    """Holds no open file, so it can be sent to a worker. A format supplies `_read`."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[np.generic]
    version: tuple[int, int] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", self.path.absolute())
        object.__setattr__(self, "version", _version(self.path))

    def __getitem__(self, indices: Array) -> Array:
        try:
            # Results are stored under the digest that the file had when the run began.
            if _version(self.path) != self.version:
                raise InputError(f"{self.path}: it changed while it was in use; run again")
            return self._read(indices)
        except OSError as error:
            cause = error.strerror or f"cut off or damaged ({error})"
            raise InputError(f"{self.path}: {cause}") from None

    def _read(self, indices: Array) -> Array:
        raise NotImplementedError


class Axes(NamedTuple):
    """How a file lays out one image."""

    stored_shape: tuple[int, ...]  # three lengths, though the file may flatten them
    order: tuple[int, int, int]  # which of them are the height, the width and the channels

    @property
    def image_shape(self) -> tuple[int, ...]:
        return tuple(self.stored_shape[axis] for axis in self.order)

    def arrange(self, values: Array) -> Array:
        """To (n, height, width, channels), in this machine's byte order."""
        images = values.reshape(len(values), *self.stored_shape)
        images = images.transpose(0, *(axis + 1 for axis in self.order))
        return images.astype(images.dtype.newbyteorder("="), copy=False)


@dataclass(frozen=True, eq=False)
class OnDisk:
    array: FileArray
    indices: Array
    axes: Axes

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.indices), *self.axes.image_shape

    def take(self, indices: Array) -> "OnDisk":
        return replace(self, indices=self.indices[indices])

    def read(self) -> Array:
        return self.axes.arrange(self.array[self.indices])

    def digest(self) -> str:
        return digest_of_values(self)


def check_on_disk(path: Path, shape: tuple[int, ...]) -> None:
    """Such an array may be of any size, but one image of it has to fit in memory."""
    check_count(path, shape[0] if shape else 1)
    check_array(path, shape[1:])


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
