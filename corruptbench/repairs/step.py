"""A repair as the first step of a scikit-learn pipeline, which is how `load` gives it back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array, Domain, grey
from corruptbench.repairs.base import RepairImages, RepairKind


@dataclass(eq=False, repr=False)
class RepairStep(TransformerMixin, BaseEstimator):
    repair: RepairKind
    domain: Domain  # the classifier's. A grey one may come after a repair in colour

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Images on the classifier's scale, repaired, with the classifier's channels."""
        given, (_, shape, scale, channels) = np.asarray(X, dtype=float), self.domain
        if given.ndim == 2 and given.shape[1] % np.prod(shape) == 0:
            given = given.reshape(len(given), *shape, -1)
        images = given[..., None] if given.ndim == 3 else given
        if images.ndim != 4 or images.shape[3] not in (1, 3):
            raise InputError(f"expected (n, height, width) or (n, height, width, 3): {given.shape}")
        if np.isnan(images).any():
            raise InputError("the images have missing (NaN) pixels, which the repair cannot take")
        if scale.is_foreign(images):
            raise InputError("the images are on another scale than {:g} to {:g}".format(*scale))
        self.repair.check(images.shape[3])
        repaired, _ = self._opened(np.clip(scale.normalise(images), BLACK, WHITE, dtype=np.float32))
        return scale.denormalise(repaired if channels > 1 else grey(repaired))

    @cached_property
    def _opened(self) -> RepairImages:
        return self.repair.open()

    def __getstate__(self) -> dict[str, Any]:
        return {"repair": self.repair, "domain": self.domain}  # a runtime's session does not pickle
