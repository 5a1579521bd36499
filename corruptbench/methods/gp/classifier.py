"""A Gaussian-process Bayes classifier: Islam's (2019), and our variants with richer covariances."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from annotated_types import Ge, Le

from corruptbench.errors import InputError
from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.gp import class_models, empirical, predictive
from corruptbench.methods.gp.class_models import Posteriors
from corruptbench.methods.gp.kernels import Kernel
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.part import Part
from corruptbench.methods.training_set import TrainingSet

Variation: TypeAlias = Literal["white", "stationary", "diagonal", "pooled", "class"]

# A variance for each pixel breaks the kernel's Kronecker form, and so costs pixels³.
_MOST_DIAGONAL_PIXELS = 2500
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


class FittedGP(NamedTuple):
    posteriors: Posteriors
    shrinkage: float  # 0 where the variation is not empirical


@dataclass(frozen=True)
class GPPart:
    kernel: Kernel
    variation: Variation
    shrinkage: float | Literal["auto"]

    rng_name = "GPPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> FittedGP:
        if self.variation == "diagonal" and train.flat.shape[1] > _MOST_DIAGONAL_PIXELS:
            raise InputError(
                f"variation: diagonal takes at most {_MOST_DIAGONAL_PIXELS:,} pixels, and these "
                f"images have {train.flat.shape[1]:,}; resize them, or choose another variation"
            )
        images, labels = _filled(train), train.labels
        sample = empirical.summarise(images, labels)
        if not sample.counts.all() or len(sample.counts) < len(train.classes):
            absent = np.delete(train.classes, labels)[0]
            raise InputError(f"class {absent} has no training image")
        shrinkage = 0.0
        search: class_models.EvidenceSearch
        if self.variation == "white":
            search = partial(class_models.white, sample)
        elif self.variation == "stationary":
            roots = [
                empirical.scatter_root(images[rows], labels[rows], sample.means)
                for rows in labels == np.arange(len(sample.counts))[:, None]
            ]
            search = partial(class_models.stationary, sample, roots)
        else:
            if self.shrinkage == "auto":
                shrinkage = empirical.choose_shrinkage(
                    images, labels, self.variation, train.origins
                )
            else:
                shrinkage = self.shrinkage
            covariances = empirical.sample_covariances(images, labels, sample, self.variation)
            variations = [empirical.shrink(c, shrinkage, sample.variance) for c in covariances]
            method = class_models.per_pixel if self.variation == "diagonal" else class_models.given
            search = partial(method, sample, variations)
        return FittedGP(class_models.fit(sample, train.shape, self.kernel, search), shrinkage)


def _filled(train: TrainingSet) -> Array:
    """The flat images, each NaN replaced by its class's mean at that pixel."""
    missing = np.isnan(train.flat)
    if not missing.any():
        return train.flat
    images = np.where(missing, 0, train.flat)
    for label in np.unique(train.labels):
        rows = train.labels == label
        seen = (~missing[rows]).sum(axis=0)
        if not seen.all():
            pixel, name = seen.argmin(), train.classes[label]
            raise InputError(f"pixel {pixel} is NaN in every training image of class {name}")
        images[rows] += missing[rows] * (images[rows].sum(axis=0) / seen)
    warnings.warn(
        f"{missing.sum()} NaN training pixels were set to their class's mean", stacklevel=2
    )
    return images
