"""A user's corruption as a row."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged, spread
from corruptbench.images import BLACK, WHITE, Array, flatten
from corruptbench.plugins.plugin import FAR_OUTSIDE, Plugin


@dataclass(frozen=True)
class PluginCorruption(Corruption):
    plugin: Plugin

    rng_name = "PluginCorruption"

    @property
    def reproducible(self) -> bool:
        return False  # it may draw from another generator than the one it is given

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        with self.plugin.imported() as kind:
            result = kind(**self.plugin.settings)(images.copy(), rng)
        if not isinstance(result, tuple) or len(result) != 2:
            raise ValueError(
                "a corruption must return (images, mask), where the mask may be None; "
                f"it gave {_described(result)}"
            )
        return Damaged(_checked_images(result[0], images), _checked_mask(result[1], images))


def _checked_images(given: Any, clean: Array) -> Array:
    images = _numbers(given, "images")
    if images.dtype == bool:
        raise ValueError("the corruption gave true and false as images; the mask comes second")
    if images.shape != clean.shape:
        raise ValueError(f"the corruption gave images of {images.shape}, not {clean.shape}")
    # A missing pixel may stay missing and spread, as under a blur, but only within its own image.
    was_missing = spread(np.isnan(flatten(clean).sum(axis=1)), clean)
    stray = ~(np.abs(images) <= FAR_OUTSIDE) & ~(np.isnan(images) & was_missing)
    if stray.any():
        place = np.unravel_index(stray.argmax(), stray.shape)
        raise ValueError(
            f"the corruption gave a pixel of {images[place]:g}; black is -1, white 1 "
            f"(image {place[0]}, row {place[1]}, column {place[2]})"
        )
    return np.clip(images.astype(np.float32), BLACK, WHITE)


def _checked_mask(given: Any, clean: Array) -> Array:
    mask = _numbers(True if given is None else given, "a mask")
    if (invalid := mask[~np.isfinite(mask) | (mask < 0)]).size:
        raise ValueError(f"the corruption gave a mask that holds {invalid[0]:g}, not true or false")
    try:
        pixels = mask.any(axis=3) if mask.ndim == clean.ndim == 4 else mask.astype(bool)
        return np.broadcast_to(pixels, clean.shape[:3]).copy()
    except ValueError:
        raise ValueError(
            f"the corruption gave a mask of {mask.shape}, not {clean.shape[:3]}"
        ) from None


def _numbers(given: Any, what: str) -> Array:
    with suppress(ValueError):  # a ragged list
        if (array := np.asarray(given)).dtype.kind in "biuf":
            return array
    raise ValueError(f"the corruption gave {_described(given)} as {what}, not an array of numbers")


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.shape} {value.dtype}"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)} items"
    return f"{value!r:.60}"
