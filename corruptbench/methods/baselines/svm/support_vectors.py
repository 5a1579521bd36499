"""A Gaussian-kernel SVM as plain arrays, and its settings by cross-validation."""

from collections.abc import Iterator
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np
from sklearn.svm import SVC

from corruptbench.images import Array
from corruptbench.methods.maths.distances import gaussian_kernel
from corruptbench.methods.maths.folds import numbered, stratified_folds

_PENALTIES = (1.0, 10.0, 100.0)
_WIDTH_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
_FOLDS = 5
_MOST_PRECOMPUTED_IMAGES = 8000  # a kernel matrix of half a GiB; larger sets are tuned on a sample


class SupportVectors(NamedTuple):
    """LIBSVM's one-against-one machines."""

    vectors: Array  # (S, pixels), in order of class
    coefficients: Array  # (classes − 1, S)
    intercepts: Array  # one for each pair of classes
    counts: Array  # support vectors of each class
    labels: Array
    gamma: float
    penalty: float

    def predict(self, points: Array) -> Array:
        kernel = gaussian_kernel(points.astype(self.vectors.dtype), self.vectors, self.gamma)
        ends = np.cumsum([0, *self.counts])
        # pulls[a][:, j]: what class a's vectors add to the machine against its j-th rival.
        pulls = [
            kernel[:, start:stop] @ self.coefficients[:, start:stop].T
            for start, stop in pairwise(ends)
        ]
        votes = np.zeros((len(self.labels), len(points)), dtype=int)
        pairs = combinations(range(len(self.labels)), 2)
        for (a, b), intercept in zip(pairs, self.intercepts, strict=True):
            first_wins = pulls[a][:, b - 1] + pulls[b][:, a] + intercept > 0
            votes[a] += first_wins
            votes[b] += ~first_wins
        return self.labels[votes.argmax(axis=0)]


def fit_svm(points: Array, labels: Array, penalty: float, gamma: float) -> SupportVectors:
    if len(points) <= _MOST_PRECOMPUTED_IMAGES:  # BLAS fills the matrix faster than LIBSVM does
        exact = points.astype(np.float64)
        machine = SVC(C=penalty, kernel="precomputed")
        machine.fit(gaussian_kernel(exact, exact, gamma), labels)
    else:
        machine = SVC(C=penalty, gamma=gamma, cache_size=500).fit(points, labels)
    sign = -1 if len(machine.classes_) == 2 else 1  # scikit-learn flips the binary case
    return SupportVectors(
        points[machine.support_],
        sign * machine.dual_coef_,
        sign * machine.intercept_,
        machine.n_support_,
        machine.classes_,
        gamma,
        penalty,
    )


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
    sample = rng.permutation(len(points))[:_MOST_PRECOMPUTED_IMAGES]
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
