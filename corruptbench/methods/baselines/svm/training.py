"""Training the SVM that the SVM columns share. Held-out folds give C, γ and the temperature."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from sklearn.svm import SVC

from corruptbench.images import Array
from corruptbench.methods.baselines.svm.support_vectors import (
    MOST_PRECOMPUTED_IMAGES,
    SupportVectors,
    fit_svm,
)
from corruptbench.methods.maths.distances import gaussian_kernel
from corruptbench.methods.maths.folds import numbered, stratified_folds
from corruptbench.methods.maths.temperature import fit_temperature
from corruptbench.methods.training_set import TrainingSet

_PENALTIES = (1.0, 10.0, 100.0)
_WIDTH_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
_FOLDS = 5
_ENOUGH_HELD_OUT = 1000  # to fit one number


def choose_settings(
    points: Array,
    labels: Array,
    penalty: float | None,
    gamma: float | None,
    rng: np.random.Generator,
    origins: Array | None = None,
) -> tuple[float, float]:
    """Fill in C and γ by five-fold accuracy. Ties go to the smoothest machine."""
    unit = 1 / max(float(points.var(axis=0).sum()), 1e-12)
    gammas = [factor * unit for factor in _WIDTH_FACTORS] if gamma is None else [gamma]
    penalties = _PENALTIES if penalty is None else (penalty,)
    if len(gammas) * len(penalties) == 1:
        return penalties[0], gammas[0]
    sample = rng.permutation(len(points))[:MOST_PRECOMPUTED_IMAGES]
    folds = stratified_folds(labels[sample], _FOLDS, numbered(origins, len(points))[sample])
    points, labels = points[sample].astype(np.float32), labels[sample]
    correct = dict.fromkeys(product(penalties, gammas), 0)
    for width in gammas:
        kernel = gaussian_kernel(points, points, width)
        for held_out in folds:
            for cost, count in _correct_by_penalty(kernel, labels, held_out, penalties):
                correct[cost, width] += count
    return max(correct, key=correct.__getitem__)


def _correct_by_penalty(
    kernel: Array, labels: Array, held_out: Array, penalties: tuple[float, ...]
) -> Iterator[tuple[float, int]]:
    if len(np.unique(labels[~held_out])) < 2:
        return
    known, unknown = (
        kernel[rows].compress(~held_out, axis=1).astype(np.float64)
        for rows in (~held_out, held_out)
    )
    bound_binds, count = True, 0
    for penalty in penalties:
        if bound_binds:  # otherwise a larger C gives the same machine
            machine = SVC(C=penalty, kernel="precomputed").fit(known, labels[~held_out])
            count = int((machine.predict(unknown) == labels[held_out]).sum())
            bound_binds = np.abs(machine.dual_coef_).max() >= penalty
        yield penalty, count


def calibrated(
    machine: SupportVectors, train: TrainingSet, shown: Array, rng: np.random.Generator
) -> SupportVectors:
    """`machine`, with the temperature that suits held-out margins at the same C and γ.

    `shown` is the training images as the machine will meet test images, (n, pixels).
    """
    rows = rng.permutation(len(train))[:MOST_PRECOMPUTED_IMAGES]
    sample = train.take(rows)
    present, labels = np.unique(sample.labels, return_inverse=True)
    folds = stratified_folds(labels, _FOLDS, sample.origins) if len(present) > 1 else []
    margins, truth = np.empty((0, len(present))), labels[:0]
    for held_out in folds:
        part = fit_svm(sample.flat[~held_out], labels[~held_out], machine.penalty, machine.gamma)
        margins = np.concatenate([margins, part.margins(shown[rows[held_out]])])
        truth = np.concatenate([truth, labels[held_out]])
        if len(truth) >= _ENOUGH_HELD_OUT:
            break
    return machine._replace(temperature=fit_temperature(margins, truth))


@dataclass(frozen=True)
class SVMPart:
    penalty: float | Literal["auto"]
    gamma: float | Literal["auto"]

    rng_name = "SVMPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> SupportVectors:
        return calibrated(self.uncalibrated(train, rng), train, train.flat, rng)

    def uncalibrated(self, train: TrainingSet, rng: np.random.Generator) -> SupportVectors:
        penalty = None if self.penalty == "auto" else self.penalty
        gamma = None if self.gamma == "auto" else self.gamma
        chosen = choose_settings(train.flat, train.labels, penalty, gamma, rng, train.origins)
        return fit_svm(train.flat, train.labels, *chosen)
