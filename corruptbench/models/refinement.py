"""Discriminative refinement of a labelled mixture's means (Yuan & Neubauer, eq. 6)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from corruptbench.images import Array
from corruptbench.models.distances import normalise_rows
from corruptbench.models.mixture import Mixture


class Problem(NamedTuple):
    mixture: Mixture  # every class's components in one eigenspace
    component_labels: Array  # (K,)
    points: Array  # (n, M)
    labels: Array  # (n,)
    alpha: float
    leave_one_out: bool  # component k is the kernel on point k, and point k does not see it


def objective(problem: Problem, means: Array) -> tuple[float, Array]:
    """F = log P(X, C) − α log P(X), and its gradient in the means.

    ∂F/∂μ_k = Σ_n (P(k | x_n, c_n) − α P(k | x_n)) (x_n − μ_k) / σ_k²
    """
    log_joint = problem.mixture._replace(means=means).log_joint(problem.points)
    own = problem.labels[:, None] == problem.component_labels
    if problem.leave_one_out:
        has_company = np.flatnonzero(own.sum(axis=1) > 1)
        log_joint[has_company, has_company] = -np.inf
    given_class, log_with_class = normalise_rows(np.where(own, log_joint, -np.inf))
    given_point, log_marginal = normalise_rows(log_joint)
    pull = given_class - problem.alpha * given_point
    gradient = pull.T @ problem.points - pull.sum(axis=0)[:, None] * means
    value = log_with_class.sum() - problem.alpha * log_marginal.sum()
    return float(value), gradient / problem.mixture.variances[:, None]


def refine(
    problem: Problem, steps: int, after_step: Callable[[Array], None] = lambda means: None
) -> Array:
    """The means after at most `steps` steps of conjugate gradient."""
    start = problem.mixture.means
    if steps == 0:
        return start
    # Each mean moves in units of its own σ: otherwise the narrowest component sets the step.
    widths = np.sqrt(problem.mixture.variances)[:, None]

    def means_at(moves: Array) -> Array:
        return start + widths * moves.reshape(start.shape)

    def loss(moves: Array) -> tuple[float, Array]:
        value, gradient = objective(problem, means_at(moves))
        return -value, -(gradient * widths).ravel()

    result = minimize(
        loss,
        np.zeros(start.size),
        jac=True,
        method="CG",
        callback=lambda moves: after_step(means_at(moves)),
        options={"maxiter": steps},
    )
    return means_at(result.x)
