"""A user's own repair: a class with `transform(images)`, and optionally `fit(images)`.

Both get (n, height, width, channels) floats from 0 to 1.
"""

import pickle
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import cloudpickle
import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array, PixelScale
from corruptbench.plugins.dependence import dependence_fault
from corruptbench.plugins.global_rngs import borrowed, construct, seed
from corruptbench.plugins.plugin import Plugin
from corruptbench.repairs.base import RepairImages, RepairKind

_UNIT = PixelScale(0.0, 1.0)
_MOST_OVERSHOOT = 0.5  # a sharpening filter's is clipped; images from -1 to 1 go further


@dataclass(frozen=True)
class _Fit:
    plugin: Plugin

    rounds: ClassVar[int] = 1
    stored: ClassVar[bool] = False  # the cache holds no pickle

    def advance(self, images: Array, state: None, seed: int) -> bytes:
        with borrowed(), self.plugin.imported() as kind:
            repair = construct(kind, self.plugin.settings, seed % 2**32)
            repair.fit(_UNIT.denormalise(images))
            return bytes(cloudpickle.dumps(repair))

    def finish(self, state: bytes) -> bytes:
        return state


@dataclass(frozen=True)
class PluginRepair(RepairKind):
    plugin: Plugin
    fitted: bytes | None = field(default=None, repr=False)  # a pickle

    can_be_saved: ClassVar[bool] = False
    is_checked: ClassVar[bool] = True

    def described(self) -> dict[str, Any]:
        return {
            "kind": self.plugin.target,
            **self.plugin.settings,
            "code": self.plugin.shown_digest,
        }

    def in_words(self) -> str:
        return f"the repair {self.plugin.target}"

    def part(self) -> _Fit | None:
        return _Fit(self.plugin) if self.plugin.attribute("fit") else None

    def assemble(self, learned: bytes) -> RepairKind:
        return replace(self, fitted=learned)

    def find_fault(self, images: Array) -> str | None:
        transform = self._transform()
        fault = dependence_fault(lambda some: transform(_as_given(some)), images)
        return fault and f"its repair {self.plugin.target} is not frozen: {fault}"

    def open(self, threads: int = 1) -> RepairImages:
        transform = self._transform()

        def repaired(images: Array) -> tuple[Array, Array]:
            given = _as_given(images)
            with borrowed():
                # From the pixels, so that a random defence gives the same on any worker.
                seed(zlib.crc32(given.data))
                found = transform(given)
            return _UNIT.normalise(found), np.abs(found - given).mean(axis=3)

        return repaired

    def _transform(self) -> Callable[[Array], Array]:
        name = self.plugin.target
        with borrowed(), self.plugin.imported() as kind:
            if not isinstance(kind, type) or not hasattr(kind, "transform"):
                raise InputError(f"the repair {name} must be a class with `transform(images)`")
            settings = self.plugin.settings
            repair = pickle.loads(self.fitted) if self.fitted else construct(kind, settings, 0)

        def transform(given: Array) -> Array:
            with self.plugin.imported():
                return _checked(repair.transform(given.copy()), given.shape, name)

        return transform


def _as_given(images: Array) -> Array:
    return np.ascontiguousarray(_UNIT.denormalise(images).clip(0, 1), np.float32)


def _checked(answer: Any, shape: tuple[int, ...], name: str) -> Array:
    try:
        images: Array = np.asarray(answer).astype(np.float32)
    except (TypeError, ValueError):
        images = np.empty(())
    if images.shape != shape:
        found = f"the shape {images.shape}" if images.ndim else f"a {type(answer).__name__}"
        raise InputError(f"{name}.transform gave {found}, not images of the shape given, {shape}")
    if not np.abs(images - 0.5).max() <= 0.5 + _MOST_OVERSHOOT:
        found = f"{images.min():g} to {images.max():g}"
        raise InputError(f"{name}.transform gave pixels from {found}; black is 0, and white 1")
    return images.clip(0, 1)
