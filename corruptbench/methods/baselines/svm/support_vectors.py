"""A Gaussian-kernel SVM as plain arrays."""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from sklearn.svm import SVC

from corruptbench.images import Array
from corruptbench.methods.maths.distances import gaussian_kernel, normalise_rows

MOST_PRECOMPUTED_IMAGES = 8000  # a kernel matrix of half a GiB
_LIFT = 1e-3  # LIBSVM solves no more finely than this


class SupportVectors(NamedTuple):
    """LIBSVM's one-against-one machines."""

    vectors: Array  # (S, pixels), in order of class
    coefficients: Array  # (classes − 1, S)
    intercepts: Array  # one for each pair of classes
    counts: Array  # support vectors of each class
    labels: Array
    gamma: float
    penalty: float
    temperature: float = 0.0  # P(c) ∝ exp(margin / temperature); at 0, the label is certain

    def predict(self, points: Array) -> Array:
        return self.labels[self.margins(points).argmax(axis=1)]

    def probabilities(self, points: Array, classes: int) -> Array:
        margins = self.margins(points)
        found = np.zeros((len(points), classes))
        if self.temperature:
            found[:, self.labels] = normalise_rows(margins / self.temperature)[0]
        else:
            found[np.arange(len(points)), self.labels[margins.argmax(axis=1)]] = 1
        return found

    def margins(self, points: Array) -> Array:
        """Each of `labels`' decision value against its strongest rival, (n, labels).

        A class that beats every rival has the only positive margin. Where none does, the class
        with the most votes is lifted just above the others, so that the label is LIBSVM's.
        """
        kernel = gaussian_kernel(points.astype(self.vectors.dtype), self.vectors, self.gamma)
        ends = np.cumsum([0, *self.counts])
        # pulls[a][:, j]: what class a's vectors add to the machine against its j-th rival.
        pulls = [
            kernel[:, start:stop] @ self.coefficients[:, start:stop].T
            for start, stop in pairwise(ends)
        ]
        votes = np.zeros((len(self.labels), len(points)), dtype=int)
        margins = np.full(votes.shape, np.inf)
        pairs = combinations(range(len(self.labels)), 2)
        for (a, b), intercept in zip(pairs, self.intercepts, strict=True):
            decision = pulls[a][:, b - 1] + pulls[b][:, a] + intercept
            first_wins = decision > 0
            votes[a] += first_wins
            votes[b] += ~first_wins
            np.minimum(margins[a], decision, out=margins[a])
            np.minimum(margins[b], -decision, out=margins[b])
        margins[votes.argmax(axis=0), np.arange(len(points))] = margins.max(axis=0) + _LIFT
        return margins.T


def fit_svm(points: Array, labels: Array, penalty: float, gamma: float) -> SupportVectors:
    if len(points) <= MOST_PRECOMPUTED_IMAGES:  # BLAS fills the matrix faster than LIBSVM does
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
