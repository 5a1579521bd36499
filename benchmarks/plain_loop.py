"""Variational inference one image at a time, in plain double-precision NumPy.

It is the benchmarks' yardstick and the tests' reference, so it is careful rather than naive: the
Woodbury form, one eigendecomposition of G for the whole shortlist, and pruning. It has no early
exit, and shares no code with the tuned path.
"""

import numpy as np
from scipy.spatial.distance import cdist

from corruptbench.images import Array
from corruptbench.methods.variational.inference import InferenceSettings
from corruptbench.methods.variational.prior import LocalPrior, Prior

A = B = 1e-5


class PlainLoop:
    def __init__(self, prior: Prior, classes: int, settings: InferenceSettings) -> None:
        assert settings.first_precision == "broad"
        self.spaces, self.classes, self.settings = prior.spaces, classes, settings
        self.means = np.vstack(
            [s.mixture.means @ s.space.basis.T + s.space.centre for s in prior.spaces]
        )
        self.variances = np.concatenate([s.mixture.variances for s in prior.spaces])
        self.log_weights = np.concatenate([s.mixture.log_weights for s in prior.spaces])
        self.homes = np.repeat(range(len(prior.spaces)), [len(s.labels) for s in prior.spaces])
        self.labels = prior.labels

    def predict(self, images: Array) -> Array:
        return np.array([self.infer(image.ravel())[0].argmax() for image in images])

    def infer(self, y: Array) -> tuple[Array, Array]:
        """The class probabilities and the restored image."""
        alive = np.argsort(cdist(y[None], self.means, "cityblock")[0])[: self.settings.shortlist]
        theta = np.full(len(y), 0.25)
        for _ in range(self.settings.iterations):
            scores = self.log_weights[alive]
            deviation, variance = np.empty((2, len(alive), len(y)))
            for home in np.unique(self.homes[alive]):
                here = self.homes[alive] == home
                cost, deviation[here], variance[here] = self._step(
                    self.spaces[home], alive[here], y, theta
                )
                scores[here] -= cost / 2
            shares = np.exp(scores - scores.max())
            shares /= shares.sum()
            probabilities = np.bincount(self.labels[alive], shares, self.classes)
            restored = y - shares @ deviation
            theta = (0.5 + A) / (shares @ (deviation**2 + variance) / 2 + B)
            if self.settings.pruning is not None:
                order = np.argsort(-shares)
                enough = np.searchsorted(shares[order].cumsum(), self.settings.pruning, "right")
                alive = alive[order[: enough + 1]]
        return probabilities, restored

    def _step(
        self, local: LocalPrior, chosen: Array, y: Array, theta: Array
    ) -> tuple[Array, Array, Array]:
        """S⁻¹ = W − WUV diag(β / (1 + βλ)) VᵀUᵀW, where G = UᵀWU = V diag(λ) Vᵀ."""
        _, basis, residue = local.space
        w = 1 / (residue + 1 / theta)
        weighted = w[:, None] * basis
        values, vectors = np.linalg.eigh(basis.T @ weighted)
        rotated = weighted @ vectors
        beta = (self.variances[chosen] - residue)[:, None]
        shrink = beta / (1 + beta * values)
        error = y - self.means[chosen]
        solved = w * error - (error @ rotated * shrink) @ rotated.T
        cost = (error * solved).sum(axis=1)
        if self.settings.determinant:
            cost += np.log1p(beta * values).sum(axis=1) - np.log(w).sum()
        diagonal = w - shrink @ (rotated**2).T
        return cost, solved / theta, 1 / theta - diagonal / theta**2
