"""The lazy image sequence that flows through every stage, and the one pixel scale it uses."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

BLACK, WHITE = -1.0, 1.0

_MOST_CHUNK_IMAGES, _MOST_CHUNK_VALUES = 512, 1 << 23
_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)  # ITU-R BT.601, as Pillow has it


class PixelScale(NamedTuple):
    """The user's pixel values that stand for black and for white."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def span(self) -> float:
        return self.high - self.low

    @classmethod
    def of_type(cls, kind: np.dtype[Any], bits: int | None = None) -> Self:
        """Floats run from 0 to 1, and integers from their type's least value to its greatest."""
        levels = 2 if kind.kind == "f" else 2 ** (bits or 8 * kind.itemsize)
        least = -(levels // 2) if kind.kind == "i" else 0
        return cls(float(least), float(least + levels - 1))

    @classmethod
    def range_of(cls, pixels: Array) -> Self:
        """The least and the greatest value that is not NaN."""
        return cls(float(np.fmin.reduce(pixels, None)), float(np.fmax.reduce(pixels, None)))

    @classmethod
    def of(cls, pixels: Array) -> Self:
        low, high = cls.range_of(pixels)
        return cls(low, high) if high > low else cls(low - 1.0, high + 1.0)

    def normalise(self, pixels: Array) -> Array:
        """Map to [-1, 1]. Values beyond the scale stay beyond it."""
        return (pixels - (self.high + self.low) / 2) / ((self.high - self.low) / 2)

    def is_exceeded_by(self, found: "PixelScale") -> bool:
        """Whether a range reaches further past black or white than a sharp resize would take it."""
        return max(self.low - found.low, found.high - self.high) > 0.3 * self.span

    def is_foreign(self, pixels: Array, sliver: float = 0.075) -> bool:
        """Whether `pixels` are plainly on another scale: far outside this, or a `sliver` of it.

        Only a sliver at black or at zero counts. Elsewhere it is a picture that has faded.
        """
        values = self.normalise(pixels[~np.isnan(pixels)].astype(float))
        if not values.size:
            return False
        far_outside = np.abs(values) >= 3
        # A sparse picture's background is 0 on any scale, so its strokes are counted apart.
        if far_outside.mean() > 0.1 or 2 * far_outside.sum() > (values > values.min()).sum():
            return True
        anchors = BLACK, self.normalise(np.zeros(1))
        return bool(np.ptp(values)) and any(np.abs(values - a).max() < 2 * sliver for a in anchors)

    def denormalise(self, pixels: Array) -> Array:
        return pixels * ((self.high - self.low) / 2) + (self.high + self.low) / 2


FILE_SCALE = PixelScale(0.0, 255.0)  # of an image file's pixels, at any depth


class Domain(NamedTuple):
    """What a model knows of its data without seeing an image."""

    classes: Array
    shape: tuple[int, int]
    scale: PixelScale
    channels: int = 1


class Pixels(Protocol):
    """(n, height, width, channels) values on their source's own scale, read when asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def take(self, indices: Array) -> "Pixels":
        """Some of the images. It opens no file, and pickles to no more than those images."""

    def read(self) -> Array: ...

    def digest(self) -> str:
        """A SHA-256 that changes whenever `read` would, computed in bounded memory."""


@dataclass(frozen=True, eq=False)
class InMemory:
    values: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def take(self, indices: Array) -> "InMemory":
        return InMemory(self.values[indices])

    def read(self) -> Array:
        return self.values

    def digest(self) -> str:
        return digest_of_values(self)


@dataclass(frozen=True, eq=False)
class Images:
    """Labelled images, grey or RGB. Only `read` takes memory, so `take` what is needed first."""

    pixels: Pixels
    scale: PixelScale
    labels: Array  # (n,) indices into `classes`
    classes: Array  # the labels as the user spells them
    groups: Array  # (n,) indices from 0, such as a face's pose; all 0 where there are none
    ids: Array  # (n,) strings: a picture's path within its folder, or else its number

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def shape(self) -> tuple[int, int, int]:
        _, height, width, channels = self.pixels.shape
        return height, width, channels

    @property
    def domain(self) -> Domain:
        return Domain(self.classes, self.shape[:2], self.scale, self.shape[2])

    @cached_property
    def digest(self) -> str:
        return self.pixels.digest()

    def take(self, indices: Array | slice) -> "Images":
        indices = np.arange(len(self))[indices]
        labels, groups, ids = self.labels[indices], self.groups[indices], self.ids[indices]
        return Images(self.pixels.take(indices), self.scale, labels, self.classes, groups, ids)

    def loaded(self) -> "Images":
        """The same images, for a process that cannot reach their files."""
        return replace(self, pixels=InMemory(self.pixels.read()))

    def read(self) -> Array:
        """(n, height, width, channels) float32, black at -1 and white at 1."""
        images = np.empty(self.pixels.shape, dtype=np.float32)
        for indices in chunks(self.pixels.shape):
            images[indices[0] : indices[-1] + 1] = self._on_common_scale(
                self.pixels.take(indices).read()
            )
        return images

    def _on_common_scale(self, values: Array) -> Array:
        if values.dtype == np.uint8:
            return self._on_common_scale(np.arange(256))[values]
        # Rounded once, from doubles, so that the same pixels on another scale give the same bits.
        scaled = self.scale.normalise(values.astype(np.float64)).astype(np.float32)
        return np.clip(scaled, BLACK, WHITE, out=scaled)


def chunks(shape: tuple[int, ...]) -> Iterator[Array]:
    """The row numbers of a set of this shape, as many at a time as fit in a few megabytes."""
    size = _MOST_CHUNK_IMAGES
    while size > 1 and size * np.prod(shape[1:]) > _MOST_CHUNK_VALUES:
        size //= 2
    return (np.arange(start, min(start + size, shape[0])) for start in range(0, shape[0], size))


def digest_of_values(pixels: Pixels) -> str:
    digest = hashlib.sha256(repr(tuple(pixels.shape)).encode())
    for indices in chunks(pixels.shape):
        values = np.ascontiguousarray(pixels.take(indices).read())
        digest.update(values.dtype.str.encode())
        digest.update(values.data)
    return digest.hexdigest()


def grey(images: Array) -> Array:
    """(..., channels) to (...)."""
    return images[..., 0] if images.shape[-1] == 1 else images @ _LUMA


def thumbnails(images: Array, side: int) -> Array:
    """(n, height, width, channels) floats, averaged over a grid of at most `side` × `side`."""
    for axis in (1, 2):
        blocks = np.array_split(images, min(side, images.shape[axis]), axis)
        images = np.stack([block.mean(axis) for block in blocks], axis)
    return images


def squeezed(images: Array) -> Array:
    """Without the channel axis if they are grey, as estimators, plug-ins and files have them."""
    return images[..., 0] if images.shape[-1] == 1 else images


def flatten(images: Array) -> Array:
    return images.reshape(len(images), int(np.prod(images.shape[1:])))
