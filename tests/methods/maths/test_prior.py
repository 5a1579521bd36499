import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from corruptbench.methods.maths.folds import stratified_folds
from corruptbench.methods.maths.ppca import fit_ppca
from corruptbench.methods.training_set import TrainingSet
from corruptbench.methods.variational.kernel_density import (
    fit_kernel_densities,
    leave_one_out_variance,
)
from corruptbench.methods.variational.mixture import Mixture, choose_components, fit_mixture
from corruptbench.methods.variational.prior_fitting import PriorPart
from corruptbench.methods.variational.refinement import (
    RefinementProblem,
    log_objective,
    objective,
    refine,
)

seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr("corruptbench.methods.variational.refinement._BLOCK", 4)


def blobs(rng, count, each=60):
    centres = 12 * np.eye(count, 6)
    return np.repeat(centres, each, axis=0) + rng.normal(size=(count * each, 6))


@given(seeds, st.sampled_from([6, 40]))
def test_ppca_is_the_leading_eigenvectors_and_the_mean_of_the_rest(seed, count):
    points = np.random.default_rng(seed).normal(size=(count, 10)) * np.arange(1, 11)
    values, vectors = np.linalg.eigh(np.cov(points.T, bias=True))
    space = fit_ppca(points, 3)
    assert_allclose(space.basis @ space.basis.T, vectors[:, -3:] @ vectors[:, -3:].T, atol=1e-8)
    assert_allclose(space.residue, values[:-3].mean())


def test_em_finds_what_scikit_learn_finds():
    rng = np.random.default_rng(0)
    points = blobs(rng, 3)
    ours, _, converged = fit_mixture(points, 3, rng)
    assert converged
    theirs = GaussianMixture(3, covariance_type="spherical", random_state=0).fit(points)
    assert_allclose(ours.log_density(points), theirs.score_samples(points), atol=1e-4)


@pytest.mark.parametrize("count", [1, 4])
def test_cross_validation_finds_the_number_of_blobs(count):
    rng = np.random.default_rng(0)
    assert count <= choose_components(blobs(rng, count), rng) <= count + 1


def test_duplicates_do_not_collapse_a_component():
    rng = np.random.default_rng(0)
    mixture = fit_mixture(np.repeat(rng.normal(size=(3, 4)), 10, axis=0), 5, rng).mixture
    assert len(mixture.means) == 3
    assert mixture.variances.min() > 1e-3


@given(seeds)
def test_the_kernel_width_maximises_the_leave_one_out_likelihood(seed):
    points = np.random.default_rng(seed).normal(size=(7, 5))
    origins = np.arange(7) % (7 - seed % 4)

    def likelihood(variance):
        table = np.array([multivariate_normal(p, variance).logpdf(points) for p in points])
        table[origins[:, None] == origins] = -np.inf
        return logsumexp(table, axis=0).sum()

    best = leave_one_out_variance([points], [origins])
    assert likelihood(best) > max(likelihood(best * 1.02), likelihood(best / 1.02))


def test_kernel_widths_per_class_and_shared():
    rng = np.random.default_rng(0)
    classes = [rng.normal(size=(8, 4)), 5 * rng.normal(size=(8, 4)), np.ones((1, 4))]
    origins = np.split(np.arange(17), [8, 16])
    narrow, wide, single = (d.variances[0] for d in fit_kernel_densities(classes, False, origins))
    assert narrow < single < wide
    assert {d.variances[0] for d in fit_kernel_densities(classes, True, origins)} == {single}


def kernel_problem(seed, alpha=1.0, leave_one_out=False, size=3):
    rng = np.random.default_rng(seed)
    points, labels = rng.normal(size=(9, size)), np.repeat([0, 1, 2], 3)
    mixture = Mixture(np.log(rng.dirichlet(np.full(9, 5))), points, rng.uniform(0.5, 1, 9))
    return RefinementProblem(mixture, labels, points, labels, alpha, leave_one_out)


@given(seeds, st.floats(0, 1), st.booleans(), st.sampled_from([objective, log_objective]))
def test_the_gradient_agrees_with_finite_differences(seed, alpha, leave_one_out, function):
    problem = kernel_problem(seed, alpha, leave_one_out)
    means = problem.points + np.random.default_rng(seed).normal(size=(9, 3)) / 3
    numeric = approx_fprime(means.ravel(), lambda m: function(problem, m.reshape(9, 3))[0], 1e-7)
    assert_allclose(function(problem, means)[1].ravel(), numeric, atol=1e-5)


@given(seeds, st.floats(0, 1), st.booleans())
def test_the_objective_is_equation_6(seed, alpha, leave_one_out):
    problem = kernel_problem(seed, alpha, leave_one_out)
    joint = np.array(
        [
            np.exp(log_weight) * multivariate_normal(mean, variance).pdf(problem.points)
            for log_weight, mean, variance in zip(*problem.mixture, strict=True)
        ]
    ) * (1 - leave_one_out * np.eye(9))
    with_class = np.log((joint * (problem.labels[:, None] == problem.labels)).sum(axis=0)).sum()
    marginal = np.log(joint.sum(axis=0)).sum()
    assert_allclose(objective(problem, problem.points)[0], with_class - alpha * marginal)
    assert_allclose(log_objective(problem, problem.points)[0], -np.log(marginal - with_class))


def test_the_stated_refinement_raises_equation_6_and_stops_where_it_is_flat():
    steep, flat = kernel_problem(0), kernel_problem(0, size=150)
    assert objective(steep, refine(steep, 5))[0] > objective(steep, steep.points)[0] + 1
    assert_allclose(refine(flat, 640), flat.points, atol=1e-6)


def test_the_margin_refinement_goes_on_where_equation_6_has_rounded_to_zero():
    problem = kernel_problem(0, size=150)._replace(widen_margins=True)
    assert objective(problem, problem.points)[0] == 0
    before, after = (log_objective(problem, refine(problem, steps))[0] for steps in (0, 5))
    assert after > before + 10


def test_rounding_errors_do_not_grow_during_refinement():
    problem = kernel_problem(0, size=150)._replace(widen_margins=True)
    noise = 1e-14 * np.random.default_rng(1).normal(size=problem.points.shape)
    elsewhere = problem._replace(points=problem.points + noise)
    assert_allclose(refine(elsewhere, 200), refine(problem, 200), rtol=1e-9, atol=1e-9)


def test_the_global_weights_are_equal_for_classes_and_eigenspaces():
    rng = np.random.default_rng(0)
    labels, groups = np.array([0] * 9 + [1] * 3 + [0] * 4), np.repeat([0, 1], [12, 4])
    train = TrainingSet(rng.normal(size=(16, 2, 3)), labels, np.arange(2), groups)
    part = PriorPart(2, "kernel", "auto", "per-class", "none", 0, 1.0)
    first, second = part.fit(train, rng).spaces
    assert_allclose(np.bincount(first.labels, np.exp(first.mixture.log_weights)), [0.25, 0.5])
    assert_allclose(np.exp(second.mixture.log_weights).sum(), 0.25)


def test_a_fold_is_the_same_position_in_every_class():
    folds = stratified_folds(np.array([0, 0, 0, 1, 1, 1, 2]), 8, None)
    assert [np.flatnonzero(fold).tolist() for fold in folds] == [[0, 3], [1, 4], [2, 5]]
