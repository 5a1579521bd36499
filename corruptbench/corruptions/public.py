"""What the public benchmarks' kinds share: they are defined on 8-bit images, by a table."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Self

import cv2
import numpy as np

from corruptbench.corruptions.base import COMMON_SCALE, EVERYWHERE, ByImage, Damaged, spread
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.corruptions.suites import SUITES
from corruptbench.errors import InputError
from corruptbench.images import Array, PixelScale

EIGHT_BIT = PixelScale(0, 255)
SMALLEST_SIDE = 8


class PublicKind(ByImage):
    """An operation on one uint8 image, with the arguments that a benchmark gives it.

    An operation is called as (image, rng, *arguments), or without `rng` if it draws nothing.
    It returns an image, or is annotated to return `Damaged` if it has a mask.
    """

    suite: ClassVar[str]
    operation: ClassVar[Callable[..., Any]]
    table: ClassVar[tuple[tuple[Any, ...], ...]]  # the arguments at each severity
    gives_mask: ClassVar[bool]

    @classmethod
    def of(cls, operation: Callable[..., Array | Damaged], *table: Any) -> type[Self]:
        """The suite's kind that has the operation's name. Bind it to that name, for pickle."""
        name, signature = operation.__name__, inspect.signature(operation)
        members = {
            "__module__": cls.__module__,
            "__doc__": operation.__doc__,
            "rng_name": f"{cls.suite}/{name}",
            "family": SUITES[cls.suite].families[name],
            "operation": staticmethod(operation),
            "table": tuple(row if isinstance(row, tuple) else (row,) for row in table),
            "random": "rng" in signature.parameters,
            "gives_mask": signature.return_annotation is Damaged,
        }
        return type(name, (cls,), members)

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self.table[0] if self.table else ()

    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        drawn = type(self).operation(image, *([rng] if self.random else []), *self.arguments)
        damaged, mask = drawn if self.gives_mask else (drawn, EVERYWHERE)
        return Damaged(damaged.reshape(image.shape), mask)  # OpenCV drops a lone channel

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        return self.apply_on_scale(images, rng, COMMON_SCALE)

    def apply_to_one(self, image: Array, rng: np.random.Generator, scale: PixelScale) -> Array:
        if image.dtype == np.uint8 and scale == EIGHT_BIT:
            return self.draw(np.ascontiguousarray(image), rng).images
        return self.apply_on_scale(image[None], ImageRng(rng, np.arange(1)), scale).images[0]

    def apply_on_scale(self, images: Array, rng: ImageRng, scale: PixelScale) -> Damaged:
        if min(images.shape[1:3]) < SMALLEST_SIDE:
            raise InputError(
                f"{self.rng_name} needs images of at least {SMALLEST_SIDE}×{SMALLEST_SIDE}, "
                f"not {images.shape[1]}×{images.shape[2]}"
            )
        if (images.dtype == np.uint8 and scale == EIGHT_BIT) or not len(images):
            return self.draw_each(images, rng)
        levels = _levels(images, scale)
        drawn, mask = self.draw_each(levels, rng)
        damaged = _values(scale, images.dtype).take(drawn)
        if not mask.all():  # what the damage left alone keeps its full precision
            np.copyto(damaged, images, where=~spread(mask, images) & (drawn == levels))
        if np.isnan(images.max()):
            damaged[np.isnan(images)] = np.nan
        return Damaged(damaged, mask)


def _levels(images: Array, scale: PixelScale) -> Array:
    """The nearest of 256 levels; black for a missing pixel."""
    shifted = np.subtract(images, scale.low, dtype=np.result_type(images, np.float32))
    lines = np.fmax(shifted, 0, out=shifted).reshape(-1, images.shape[2])
    return cv2.convertScaleAbs(lines, alpha=255 / (scale.high - scale.low)).reshape(images.shape)


@cache
def _values(scale: PixelScale, dtype: np.dtype[Any]) -> Array:
    """What each level is on `scale`."""
    values = scale.denormalise(EIGHT_BIT.normalise(np.arange(256)))
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)
