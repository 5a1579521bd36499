"""The images that a column takes, and the one function that gives it them."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array, PixelScale, grey
from corruptbench.io.normalising import Normalisation, normalise_each
from corruptbench.io.resizing import Filter, Size, centre, cropped_size, resized, resized_size

Shape: TypeAlias = tuple[int, int, int]  # height, width, channels


@dataclass(frozen=True)
class Input:
    """`Input()` takes the images as they come. One that has the size of `crop` is not resized."""

    resize: int | Size | None = None  # the short side, or the height and width
    crop: Size | None = None
    channels: int | None = None
    filter: Filter = "bilinear"
    # A saved model first repeats what its data set did, which may include one of the next two.
    first: "Input | None" = None
    levels: PixelScale | None = None  # the values that become black and white
    normalise: Normalisation | None = None

    def give(self, images: Array) -> Array:
        """(n, height, width, channels) floats, as the column takes them."""
        images = self.first.give(images) if self.first else images
        if self.channels == 1:
            images = grey(images)[..., None]
        images = self._resize_and_crop(images)
        if self.normalise:
            images = normalise_each(images, self.normalise).astype(np.float32)
        elif self.levels:
            images = self.levels.normalise(images).clip(BLACK, WHITE)
        return images.repeat(3, axis=3) if images.shape[3] < (self.channels or 1) else images

    def give_mask(self, mask: Array) -> Array:
        """(n, height, width): a resized pixel is damaged if most of what it covers is."""
        mask = self.first.give_mask(mask) if self.first else mask
        if not (self.resize or self.crop):
            return mask
        return self._resize_and_crop(mask[..., None].astype(np.float32))[..., 0] > 0.5

    def put_back(self, seen: Array, whole: Array) -> Array:
        """A copy of `whole`, with `seen` pasted where it was taken from. For figures."""
        size = whole.shape[1], whole.shape[2]
        height, width = np.maximum(1, np.rint(self._share_seen(size) * size)).astype(int).tolist()
        down = ((np.arange(height) + 0.5) * seen.shape[1] / height).astype(int)
        across = ((np.arange(width) + 0.5) * seen.shape[2] / width).astype(int)
        pasted = whole.astype(seen.dtype)
        pasted[:, *centre(size, (height, width))] = seen[:, down][:, :, across]
        return pasted

    def shape_after(self, shape: Shape) -> Shape:
        height, width, channels = self.first.shape_after(shape) if self.first else shape
        return *self._sizes((height, width))[1], self.channels or channels

    def overridden_by(self, config: "Input") -> "Input":
        """A kind's own input, with what the config states in its place."""
        own = self
        if config.resize or config.crop:
            own = replace(self.at_any_size(), resize=config.resize, crop=config.crop)
        if (own.channels, config.channels) == (1, 3):
            raise InputError("it takes grey images only, so leave out `colour`")
        if (own.channels, config.channels) == (3, 1):
            return replace(own, first=Input(channels=1, first=own.first))
        return replace(own, channels=config.channels or own.channels)

    def at_any_size(self) -> "Input":
        return replace(self, resize=None, crop=None, first=self.first and self.first.at_any_size())

    def simplified(self, shape: Shape) -> "Input":
        """Without the steps that leave images of this shape as they are, so equal inputs are ==."""
        first = self.first and self.first.simplified(shape)
        height, width, channels = first.shape_after(shape) if first else shape
        size, final = self._sizes((height, width))
        return replace(
            self,
            resize=None if size == (height, width) else size,
            crop=None if final == size else final,
            channels=None if self.channels == channels else self.channels,
            filter="bilinear" if size == (height, width) else self.filter,
            levels=None if self.levels == (BLACK, WHITE) else self.levels,
            first=None if first == Input() else first,
        )

    def in_words(self) -> list[str]:
        """The steps of a simplified input, as they follow "the images"."""
        steps = self.first.in_words() if self.first else []
        steps += ["as grey"] * (self.channels == 1)
        steps += ["resized to {}×{}".format(*np.ravel(self.resize))] if self.resize else []
        steps += ["cropped to {}×{}".format(*self.crop)] if self.crop else []
        return steps + ["normalised one by one"] * bool(self.normalise)

    def _sizes(self, size: Size) -> tuple[Size, Size]:
        """After resizing, and after cropping."""
        size = size if size == self.crop else resized_size(size, self.resize)
        return size, cropped_size(size, self.crop)

    def _resize_and_crop(self, images: Array) -> Array:
        size, final = self._sizes((images.shape[1], images.shape[2]))
        kept = centre(size, final)
        if size == images.shape[1:3]:
            return images[:, *kept]
        images = np.stack([resized(image, size, self.filter)[kept] for image in images])
        return images.clip(BLACK, WHITE) if self.filter == "bicubic" else images  # it overshoots

    def _share_seen(self, size: Size) -> Array:
        """Of the height and of the width."""
        before = self.first._share_seen(size) if self.first else 1
        size, final = self._sizes(self.first.shape_after((*size, 1))[:2] if self.first else size)
        return np.divide(final, size) * before
