"""The Gaussian-process posterior of each class."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.methods.gp import class_models, empirical
from corruptbench.methods.gp.class_models import Posteriors
from corruptbench.methods.gp.kernels import Kernel
from corruptbench.methods.training_set import TrainingSet

Variation: TypeAlias = Literal["white", "stationary", "diagonal", "pooled", "class"]

# A variance for each pixel breaks the kernel's Kronecker form, and so costs pixels³.
_MOST_DIAGONAL_PIXELS = 2500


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
