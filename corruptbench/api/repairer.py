"""`Repairer`: learns from clean, unlabelled images to undo damage that it is not told of."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from corruptbench.datasets.base import image_set, pixels_key
from corruptbench.engine.outputs import Outputs
from corruptbench.engine.rounds import RepairerTraining, train_in_rounds
from corruptbench.errors import InputError
from corruptbench.executors.in_driver import DriverExecutor
from corruptbench.images import BLACK, WHITE, Array, PixelScale
from corruptbench.io.arrays import as_batch, scale_of
from corruptbench.io.image_hashes import pixel_hashes
from corruptbench.keys.fingerprint import key_of
from corruptbench.methods.base import Repair
from corruptbench.methods.repair.damage import Family
from corruptbench.methods.repair.part import RepairPart
from corruptbench.methods.repair.weights import Trained
from corruptbench.methods.threads import for_each
from corruptbench.repairs.base import RepairImages
from corruptbench.repairs.blind import BlindRepair, PretrainedRepair
from corruptbench.settings import Count, Natural, settings_of, validate
from corruptbench.store.cache import Cache

_BATCH_VALUES = 1 << 17
_SLIVER = 1 / 250  # of the scale: all that 0 to 1 fills of 0 to 255, or that of 0 to 65535


@dataclass(eq=False, repr=False, kw_only=True)
class Repairer(TransformerMixin, BaseEstimator):
    """Blind repair of grey or colour images of any size, before any classifier."""

    steps: Count | Literal["quick", "full"] = "full"
    leave_out: Family | None = None  # a family of damage that training does not imitate
    scale: tuple[float, float] | None = None  # black and white, if not uint8's, or 0 and 1
    random_state: Natural = 0
    verbose: bool = True

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Train the shipped weights further on clean images, grey or colour.

        The state is cached about once a minute. The same call again goes on from there, or
        returns at once if training had ended. `y` is ignored.
        """
        repair = BlindRepair(validate(type(self), settings_of(self))["steps"], self.leave_out)
        given, scale = self._checked(as_batch(X))
        repair.check(given.shape[3])
        if not len(given):
            raise InputError("a repairer needs at least one image to learn from")
        learned = train_cached(repair.part(), given, scale, self.random_state, self.verbose)
        return self.assemble(replace(repair.assemble(learned), trained_on=pixel_hashes(given)))

    def assemble(self, repair: PretrainedRepair) -> Self:
        """Become a fitted repairer from weights that were learned elsewhere."""
        self.repair_, self.channels_ = repair, repair.trained.channels
        self._opened: RepairImages | None = None
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The repaired images, of the same shape and dtype. They may be of any size."""
        return self.restore(X).images

    def restore(self, X: ArrayLike) -> Repair:
        """The repaired images, and a map of the damage, (n, height, width).

        The map is the probability that each pixel was overwritten, and so filled in.
        """
        check_is_fitted(self)
        batch = as_batch(X)
        given, scale = self._checked(batch)
        self.repair_.check(given.shape[3])
        repair = self._opened = self._opened or self.repair_.open()
        images, damage = np.empty_like(given), np.empty(given.shape[:3], np.float32)

        def work(indices: slice) -> None:
            normalised = scale.normalise(given[indices].astype(np.float64)).clip(BLACK, WHITE)
            repaired, damage[indices] = repair(normalised.astype(np.float32))
            values = scale.denormalise(repaired.astype(np.float64))
            images[indices] = values if given.dtype.kind == "f" else np.rint(values)

        size = max(_BATCH_VALUES // math.prod(given.shape[1:]), 1)
        for_each(work, [slice(start, start + size) for start in range(0, len(given), size)])
        return Repair(images.reshape(batch.shape), damage)

    def _checked(self, given: Array) -> tuple[Array, PixelScale]:
        """The images as (n, height, width, channels), and their black and white."""
        if given.dtype.kind == "f" and not np.isfinite(given).all():
            first = np.isfinite(given).reshape(len(given), -1).all(axis=1).argmin()
            raise InputError(f"image {first} holds NaN or infinity; fill in those pixels first")
        scale = scale_of(given, self.scale)
        low, high = (float(given.min()), float(given.max())) if given.size else scale
        if low < high <= scale.low + _SLIVER * (scale.high - scale.low):
            raise InputError(
                f"the pixels run only from {low:g} to {high:g}, but black is taken as "
                f"{scale.low:g} and white as {scale.high:g}; state their scale=(black, white)"
            )
        return given if given.ndim == 4 else given[..., None], scale

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_opened": None}  # onnxruntime's cannot be copied

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def train_cached(
    part: RepairPart, given: Array, scale: PixelScale, seed: int, show: bool
) -> Trained:
    """In this process, from the last round that the cache holds."""
    images = image_set(given, np.zeros(len(given)), np.zeros(1), scale)
    outputs = Outputs(Cache.default(), "Repairer")
    training = RepairerTraining.on(key_of(pixels_key(images), scale), part, seed)
    train_in_rounds([(training, "training")], images, outputs, DriverExecutor(), show)
    if (learned := training.learned(outputs)) is None:
        raise InputError(outputs.failures[training.entry])
    return learned
