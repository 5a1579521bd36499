"""The global mixture over images (Yuan & Neubauer, eq. 5 and 7 to 9)."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.maths.ppca import Eigenspace
from corruptbench.methods.variational.mixture import Mixture


class LocalPrior(NamedTuple):
    """Every class's components in one eigenspace.

    Component k has the mean Uμ_k + v (eq. 8) and the covariance (σ_k² − r²) UUᵀ + r² I (eq. 9).
    """

    space: Eigenspace
    mixture: Mixture  # its weights are the global ones, p_cs of eq. 7
    labels: Array  # (K,)

    def log_joint(self, images: Array) -> Array:
        """log p_k + log N(y | m_k, Σ_k): the mixture inside the eigenspace, r² outside it."""
        centred = images - self.space.centre
        inside = centred @ self.space.basis
        outside = (centred**2).sum(axis=1) - (inside**2).sum(axis=1)
        residue, directions = self.space.residue, centred.shape[1] - inside.shape[1]
        log_outside = -0.5 * (outside / residue + directions * np.log(2 * np.pi * residue))
        return self.mixture.log_joint(inside) + log_outside[:, None]


class Prior(NamedTuple):
    spaces: list[LocalPrior]
    refinement_steps: int
    # What the steps were chosen by, if they were: rows of (steps, share of images labelled right).
    held_out_accuracy: Array = np.empty((0, 2))
    # One entry for each mixture that EM fitted, by eigenspace and then class; none for kernels.
    em_steps: Array = np.empty(0, dtype=int)
    em_converged: Array = np.empty(0, dtype=bool)

    @property
    def labels(self) -> Array:
        return np.concatenate([local.labels for local in self.spaces])


def with_equal_classes(spaces: list[LocalPrior]) -> list[LocalPrior]:
    """Eq. 7, p = q / (CL), where L counts the eigenspaces in which the class was seen."""
    seen_in = np.bincount(np.concatenate([np.unique(local.labels) for local in spaces]))
    classes = np.count_nonzero(seen_in)
    return [
        local._replace(
            mixture=local.mixture._replace(
                log_weights=local.mixture.log_weights - np.log(classes * seen_in[local.labels])
            )
        )
        for local in spaces
    ]


def class_probabilities(prior: Prior, images: Array, classes: int) -> Array:
    """P(c | y) with y taken as undamaged."""
    responsibilities, _ = normalise_rows(
        np.hstack([local.log_joint(images) for local in prior.spaces])
    )
    return responsibilities @ (prior.labels[:, None] == np.arange(classes))
