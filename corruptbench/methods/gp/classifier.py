"""A Gaussian-process Bayes classifier: Islam's (2019), and our variants with richer covariances."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from annotated_types import Ge, Le

from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.gp import predictive
from corruptbench.methods.gp.kernels import Kernel
from corruptbench.methods.gp.parts import GPPart, Variation
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.part import Part

_DRAWS_SHOWN = 3


@dataclass(eq=False, repr=False, kw_only=True)
class GPClassifier(ImageClassifier):
    """A Gaussian process for each class, and Bayes' rule on its predictive density.

    The default, a full covariance for each class, is our variant. Islam's poster (2019) has a
    diagonal one: ask for `variation="diagonal"`, or "white" for one variance at all pixels.

    It takes images, (n, height, width), and curves on a regular grid, (n, length). At prediction,
    NaN pixels are integrated out exactly.

    kernel: how the class's mean is correlated over the pixels.
    variation: the covariance of an image about that mean: `white`, `stationary` (the kernel
        again), or empirical: its `diagonal`, or whole and `pooled` or for each `class`.
    shrinkage: how far an empirical covariance moves towards white; `auto` cross-validates.
    """

    kernel: Kernel = "gaussian"
    variation: Variation = "class"
    shrinkage: Annotated[float, Ge(1e-6), Le(1)] | Literal["auto"] = "auto"

    takes_nan: ClassVar[bool] = True
    draws_classes: ClassVar[bool] = True

    def parts(self) -> dict[str, Part]:
        return {"gp": GPPart(self.kernel, self.variation, self.shrinkage)}

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        shrinkage = float(parts["gp"].shrinkage)
        return {"shrinkage": shrinkage} if self.shrinkage == "auto" and shrinkage else {}

    def _prepare(self) -> None:
        self._posteriors = self.parts_["gp"].posteriors
        self._predictives = predictive.predictives(self._posteriors)

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        _, basis, classes = self._posteriors
        densities = predictive.log_densities(basis, self._predictives, flatten(images))
        log_counts = np.log([posterior.images for posterior in classes])
        return Inference(normalise_rows(densities + log_counts)[0])

    def class_pictures(self, rng: np.random.Generator) -> dict[str, Array]:
        _, basis, classes = self._posteriors
        draws = [predictive.draw(basis, posterior, _DRAWS_SHOWN, rng) for posterior in classes]
        return {
            "Posterior means": np.array([[posterior.mean for posterior in classes]]),
            "Draws from the predictive": np.stack(draws, axis=1),
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
