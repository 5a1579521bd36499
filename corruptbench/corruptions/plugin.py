"""A user's corruption as a row."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array, squeezed
from corruptbench.plugins import global_rngs
from corruptbench.plugins.plugin import FAR_OUTSIDE, Plugin


@dataclass(frozen=True)
class PluginCorruption(Corruption):
    """It is called once for each image, on a batch of that image and then its donors."""

    plugin: Plugin

    rng_name = "PluginCorruption"

    @property
    def donors(self) -> int:
        return int(self.plugin.attribute("donors", 0))

    @property
    def variant(self) -> list[str]:
        """One class may draw many corruptions. Its numbers are taken for their severity."""
        settings = sorted(self.plugin.settings.items())
        return [f"{name}={value}" for name, value in settings if type(value) not in (int, float)]

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        batches, seeds = images[:, None], rng.seeds()
        if rng.donors is not None:
            batches = np.concatenate([batches, rng.donors[:, : self.donors]], axis=1)
        damaged, mask = np.empty_like(images), np.empty(images.shape[:3], bool)
        with self.plugin.imported() as kind, global_rngs.borrowed():
            global_rngs.seed(rng.key())
            function = kind(**self.plugin.settings)
            for index, seed in enumerate(seeds):
                drawn = _call(function, batches[index], seed)
                damaged[index], mask[index] = drawn.images[0], drawn.mask[0]
            if not _same(_call(function, batches[0], seeds[0]).images[0], damaged[0]):
                raise InputError(
                    "the corruption gave other pixels for the same image and seed, so the columns "
                    "would not see the same; draw only from its `rng`, and keep no state"
                )
            if not self.donors and _same(damaged, images) and _mixes(function, images, seeds[0]):
                raise InputError(
                    "the corruption mixes images, but it is given one at a time; set the class "
                    "attribute `donors = 15` to get that many others after each"
                )
        return Damaged(damaged, mask)


def _call(function: Any, batch: Array, seed: int) -> Damaged:
    global_rngs.seed(seed)
    given = squeezed(batch)
    result = function(given.copy(), np.random.default_rng(seed))
    if not isinstance(result, tuple) or len(result) != 2:
        raise InputError(
            "a corruption must return (images, mask), where the mask may be None; "
            f"it gave {_described(result)}"
        )
    images = _checked_images(result[0], given).reshape(batch.shape)
    return Damaged(images, _checked_mask(result[1], given))


def _mixes(function: Any, images: Array, seed: int) -> bool:
    """Whether it changes a batch of different images, but not one of copies."""
    with suppress(Exception):  # it need not take a batch
        batches = images, images[[0] * len(images)]
        return [_same(_call(function, x, seed).images, x) for x in batches] == [False, True]
    return False


def _same(first: Array, second: Array) -> bool:
    return np.allclose(first, second, atol=1e-4, equal_nan=True)


def _checked_images(given: Any, clean: Array) -> Array:
    images = _numbers(given, "images")
    if images.dtype == bool:
        raise InputError("the corruption gave true and false as images; the mask comes second")
    if images.shape != clean.shape:
        raise InputError(f"the corruption gave images of {images.shape}, not {clean.shape}")
    # A missing pixel may stay missing and spread, as under a blur.
    stray = ~(np.abs(images) <= FAR_OUTSIDE) & ~(np.isnan(images) & np.isnan(clean).any())
    if stray.any():
        place = np.unravel_index(stray.argmax(), stray.shape)
        raise InputError(
            f"the corruption gave a pixel of {images[place]:g}; black is -1, white 1 "
            f"(row {place[1]}, column {place[2]})"
        )
    return np.clip(images.astype(np.float32), BLACK, WHITE)


def _checked_mask(given: Any, clean: Array) -> Array:
    mask = _numbers(True if given is None else given, "a mask")
    if (invalid := mask[~np.isfinite(mask) | (mask < 0)]).size:
        raise InputError(f"the corruption gave a mask that holds {invalid[0]:g}, not true or false")
    try:
        pixels = mask.any(axis=3) if mask.ndim == clean.ndim == 4 else mask.astype(bool)
        return np.broadcast_to(pixels, clean.shape[:3])
    except ValueError:
        raise InputError(
            f"the corruption gave a mask of {mask.shape}, not {clean.shape[:3]}"
        ) from None


def _numbers(given: Any, what: str) -> Array:
    with suppress(ValueError):  # a ragged list
        if (array := np.asarray(given)).dtype.kind in "biuf":
            return array
    raise InputError(f"the corruption gave {_described(given)} as {what}, not an array of numbers")


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.shape} {value.dtype}"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)} items"
    return f"{value!r:.60}"
