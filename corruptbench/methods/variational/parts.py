"""The prior that the GMM and VB columns share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from corruptbench.errors import InputError
from corruptbench.methods.maths.ppca import usual_dimensions
from corruptbench.methods.training_set import TrainingSet
from corruptbench.methods.variational.prior import Prior
from corruptbench.methods.variational.prior_fitting import PriorSettings, fit_prior

# Below this, a fold of ten holds under five images and cross-validation cannot choose K.
_FEWEST_IMAGES_FOR_EM = 50


@dataclass(frozen=True)
class PriorPart:
    dimensions: int | Literal["auto"]
    density: str
    components: int | Literal["auto"]
    kernel_width: str
    refinement: str
    refinement_steps: int | Literal["auto"]
    alpha: float

    rng_name = "PriorPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Prior:
        kernels = self._uses_kernels(train)
        if self.refinement == "leave-one-out" and not kernels:
            raise InputError("refinement: leave-one-out needs density: kernel")
        if self.refinement == "margin" and self.alpha != 1:
            raise InputError("refinement: margin needs alpha: 1")
        steps = None if self.refinement_steps == "auto" else self.refinement_steps
        settings = PriorSettings(
            dimensions=usual_dimensions(self.dimensions, train.flat.shape[1]),
            kernels=kernels,
            shared_width=self.kernel_width == "shared",
            components=None if self.components == "auto" else self.components,
            leave_one_out=self.refinement == "leave-one-out",
            alpha=self.alpha,
            steps=0 if self.refinement == "none" else steps,
            widen_margins=self.refinement != "stated" and self.alpha == 1,
        )
        return fit_prior(train, settings, rng)

    def _uses_kernels(self, train: TrainingSet) -> bool:
        if self.density != "auto":
            return self.density == "kernel"
        _, sizes = np.unique([train.groups, train.labels], axis=1, return_counts=True)
        return self.components == "auto" and bool(np.median(sizes) < _FEWEST_IMAGES_FOR_EM)
