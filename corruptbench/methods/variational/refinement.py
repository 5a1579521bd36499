"""Discriminative refinement of a labelled mixture's means (Yuan & Neubauer, eq. 6)."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from corruptbench.images import Array
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.maths.folds import numbered
from corruptbench.methods.variational.mixture import Mixture, statistics_of

_BLOCK = 128
_GRADIENT_BITS = 14


class RefinementProblem(NamedTuple):
    mixture: Mixture  # every class's components in one eigenspace
    component_labels: Array  # (K,)
    points: Array  # (n, M)
    labels: Array  # (n,)
    alpha: float
    leave_one_out: bool  # component k is the kernel on point k, unseen by points of k's origin
    origins: Array | None = None  # (n,), where some points are copies of others
    widen_margins: bool = False  # maximise `log_objective`, which is ours, and not eq. 6


def objective(problem: RefinementProblem, means: Array) -> tuple[float, Array]:
    """F = log P(X, C) − α log P(X), and its gradient in the means.

    ∂F/∂μ_k = Σ_n (P(k | x_n, c_n) − α P(k | x_n)) (x_n − μ_k) / σ_k²
    """
    value, sums = 0.0, np.zeros((len(means), means.shape[1] + 2))
    for statistics, log_joint, own in _blocks(problem, means):
        given_class, log_with_class = normalise_rows(np.where(own, log_joint, -np.inf))
        given_point, log_marginal = normalise_rows(log_joint)
        value += log_with_class.sum() - problem.alpha * log_marginal.sum()
        sums += (given_class - problem.alpha * given_point).T @ statistics
    return value, _gradient(problem, means, sums)


def log_objective(problem: RefinementProblem, means: Array) -> tuple[float, Array]:
    """−log(−F) for α = 1, and its gradient. The paper does not state this form.

    −F = Σ_n log(1 + exp d_n), with d_n the log odds against x_n's own class. When every point
    has a kernel on top of it, d_n is near −70: F rounds to zero, its gradient vanishes, and an
    optimiser stops at once. On this scale it goes on to widen the narrowest margins.
    """
    log_total, sums = -np.inf, np.zeros((len(means), means.shape[1] + 2))
    for statistics, log_joint, own in _blocks(problem, means):
        columns = np.flatnonzero(own.any(axis=0))  # few, as the points come in order of class
        with_class = np.where(own[:, columns], log_joint[:, columns], -np.inf)
        given_class, log_with_class = normalise_rows(with_class)
        np.copyto(log_joint, -np.inf, where=own)
        given_rival, log_with_rival = normalise_rows(log_joint)
        odds = log_with_rival - log_with_class
        # Below −30, log(1 + exp d) is exp d to within rounding.
        log_losses = np.minimum(odds + 30, 0) + np.log(np.logaddexp(0, np.maximum(odds, -30)))
        before, log_total = log_total, np.logaddexp.reduce(log_losses, initial=log_total)
        weights = np.exp(np.maximum(-np.logaddexp(0, -odds) - log_total, -300))
        weighted = weights[:, None] * statistics
        sums = sums * np.exp(before - log_total) - given_rival.T @ weighted
        sums[columns] += given_class.T @ weighted
    return -float(log_total), _gradient(problem, means, sums)


def _blocks(problem: RefinementProblem, means: Array) -> Iterator[tuple[Array, Array, Array]]:
    """For a cacheful of points: their statistics, log P(k, x_n), and if k is of x_n's class."""
    parameters = problem.mixture._replace(means=means).natural_parameters().T
    origins = numbered(problem.origins, len(problem.points))
    for start in range(0, len(problem.points), _BLOCK):
        statistics = statistics_of(problem.points[start : start + _BLOCK])
        log_joint = statistics @ parameters
        own = problem.labels[start : start + _BLOCK, None] == problem.component_labels
        if problem.leave_one_out:
            itself = origins[start : start + _BLOCK, None] == origins
            has_company = (own & ~itself).any(axis=1, keepdims=True)
            log_joint[itself & has_company] = -np.inf
        yield statistics, log_joint, own


def _gradient(problem: RefinementProblem, means: Array, sums: Array) -> Array:
    """Σ_n pull_nk (x_n − μ_k) / σ_k², from Σ_n pull_nk (x_n, ‖x_n‖², 1)."""
    return (sums[:, :-2] - sums[:, -1:] * means) / problem.mixture.variances[:, None]


def refine(
    problem: RefinementProblem, steps: int, after_step: Callable[[Array], None] = lambda means: None
) -> Array:
    """The means after at most `steps` steps of conjugate gradient."""
    start = problem.mixture.means
    if steps == 0 or len(np.unique(problem.labels)) == 1:
        return start
    target = log_objective if problem.widen_margins else objective
    # Each mean moves in units of its own σ: otherwise the narrowest component sets the step.
    widths = np.sqrt(problem.mixture.variances)[:, None]

    def means_at(moves: Array) -> Array:
        return start + widths * moves.reshape(start.shape)

    def loss(moves: Array) -> tuple[float, Array]:
        value, gradient = target(problem, means_at(moves))
        return _rounded(-value, -(gradient * widths).ravel())

    result = minimize(
        loss,
        np.zeros(start.size),
        jac=True,
        method="CG",
        callback=lambda moves: after_step(means_at(moves)),
        options={"maxiter": steps},
    )
    return means_at(result.x)


def _rounded(value: float, gradient: Array) -> tuple[float, Array]:
    """Without the last digits, in which processors differ.

    Conjugate gradient on sharp kernels is chaotic: in 100 steps those digits grow into other means.
    """
    unit = np.ldexp(1.0, np.frexp(np.abs(gradient).max())[1] - _GRADIENT_BITS)
    return float(np.float32(value)), np.rint(gradient / unit) * unit
