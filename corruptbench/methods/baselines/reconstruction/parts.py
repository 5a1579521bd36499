"""The eigenspaces, linear and kernel, from which two-step baselines reconstruct an image."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from corruptbench.methods.baselines.reconstruction.kernel_pca import (
    KernelEigenspace,
    fit_kernel_pca,
    pre_images,
)
from corruptbench.methods.maths.folds import numbered
from corruptbench.methods.maths.ppca import Eigenspace, fit_ppca, usual_dimensions
from corruptbench.methods.training_set import TrainingSet

_MOST_KERNEL_IMAGES = 8000  # the kernel matrix is dense
_MOST_TUNING_IMAGES = 2500
_WIDTH_FACTORS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True)
class PCAPart:
    dimensions: int | Literal["auto"]

    rng_name = "PCAPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Eigenspace:
        return fit_ppca(train.flat, usual_dimensions(self.dimensions, train.flat.shape[1]))


class KernelEigenspaces(NamedTuple):
    spaces: list[KernelEigenspace]


@dataclass(frozen=True)
class KernelPCAPart:
    dimensions: int | Literal["auto"]
    gamma: float | Literal["auto"]
    per_group: bool

    rng_name = "KernelPCAPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> KernelEigenspaces:
        dimensions = usual_dimensions(self.dimensions, train.flat.shape[1])
        spaces = []
        for group in train.by_group() if self.per_group else [train]:
            sample = group.take(rng.permutation(len(group))[:_MOST_KERNEL_IMAGES])
            gamma = _choose_gamma(sample, dimensions) if self.gamma == "auto" else self.gamma
            spaces.append(fit_kernel_pca(sample.flat, dimensions, gamma))
        return KernelEigenspaces(spaces)


def _choose_gamma(shuffled: TrainingSet, dimensions: int) -> float:
    """The width that reconstructs held-out clean images with the least squared error."""
    unit = 1 / max(float(shuffled.flat.var(axis=0).sum()), 1e-12)
    sample = shuffled.take(slice(_MOST_TUNING_IMAGES))
    origins = numbered(sample.origins, len(sample))
    first_fifth = origins < (origins.max() + 1) // 5
    held_out, known = sample.flat[first_fifth], sample.flat[~first_fifth]

    def error(gamma: float) -> float:
        space = fit_kernel_pca(known, dimensions, gamma)
        return float(((pre_images(space, held_out) - held_out) ** 2).sum())

    return min((factor * unit for factor in _WIDTH_FACTORS), key=error)
