"""The Gaussian-process posterior of each class."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array, ImageSet
from corruptbench.models import gp_classes, gp_empirical
from corruptbench.models.gp_classes import Posteriors
from corruptbench.models.gp_kernels import Kernel

Variation: TypeAlias = Literal["white", "stationary", "pooled", "class"]


class FittedGP(NamedTuple):
    posteriors: Posteriors
    shrinkage: float  # 0 where the variation is not empirical


@dataclass(frozen=True)
class GPPart:
    kernel: Kernel
    variation: Variation
    shrinkage: float | Literal["auto"]

    def fit(self, train: ImageSet, rng: np.random.Generator) -> FittedGP:
        images, labels = _filled(train), train.labels
        sample = gp_empirical.summarise(images, labels)
        if not sample.counts.all() or len(sample.counts) < len(train.classes):
            absent = np.delete(train.classes, labels)[0]
            raise InputError(f"class {absent} has no training image")
        shrinkage = 0.0
        choose: gp_classes.Chooser
        if self.variation == "white":
            choose = partial(gp_classes.white, sample)
        elif self.variation == "stationary":
            roots = [
                gp_empirical.scatter_root(images[rows], labels[rows], sample.means)
                for rows in labels == np.arange(len(sample.counts))[:, None]
            ]
            choose = partial(gp_classes.stationary, sample, roots)
        else:
            pooled = self.variation == "pooled"
            if self.shrinkage == "auto":
                shrinkage = gp_empirical.choose_shrinkage(images, labels, pooled)
            else:
                shrinkage = self.shrinkage
            variations = [
                gp_empirical.shrink(spread, shrinkage, sample.variance)
                for spread in gp_empirical.spreads(images, labels, sample, pooled)
            ]
            choose = partial(gp_classes.given, sample, variations)
        return FittedGP(gp_classes.fit(sample, train.shape, self.kernel, choose), shrinkage)


def _filled(train: ImageSet) -> Array:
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
