import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import digamma, gammaln, softmax
from scipy.stats import multivariate_normal

from benchmarks.plain_loop import PlainLoop
from corruptbench.methods.maths.l1 import l1_distances
from corruptbench.methods.maths.ppca import Eigenspace
from corruptbench.methods.variational.inference import Components, InferenceSettings, infer
from corruptbench.methods.variational.mixture import Mixture
from corruptbench.methods.variational.prior import LocalPrior, Prior, class_probabilities

A = B = 1e-5
CLASSES = 3
seeds = st.integers(0, 2**32 - 1)


def random_case(seed, images=3):
    """A prior of two eigenspaces, each with a negative, a zero and positive β; and images."""
    rng = np.random.default_rng(seed)
    pixels = rng.integers(4, 14)
    spaces = []
    for _ in range(2):
        size, residue = rng.integers(1, pixels + 1), rng.uniform(0.05, 0.3)
        basis = np.linalg.qr(rng.normal(size=(pixels, size)))[0]
        variances = residue * np.array([0.2, 1, 2, 5, 9])
        weights = rng.dirichlet(np.ones(5)) / 2
        mixture = Mixture(np.log(weights), rng.normal(0, 0.6, (5, size)), variances)
        space = Eigenspace(rng.normal(0, 0.2, pixels), basis, residue)
        spaces.append(LocalPrior(space, mixture, rng.integers(CLASSES, size=5)))
    return Prior(spaces, 0), rng.uniform(-1, 1, (images, pixels))


def dense_components(prior):
    """Eq. 8 and 9."""
    for (centre, basis, residue), mixture, _ in prior.spaces:
        for log_weight, mean, variance in zip(*mixture, strict=True):
            covariance = (variance - residue) * basis @ basis.T + residue * np.eye(len(basis))
            yield np.exp(log_weight), basis @ mean + centre, covariance


def dense_step(prior, y, theta, determinant):
    """A-4 to A-13 as printed, with A-5 and A-6 corrected."""
    noise, identity = np.diag(1 / theta), np.eye(len(y))
    scores, means, seconds = [], [], []
    for weight, mean, covariance in dense_components(prior):
        inverse = np.linalg.inv(covariance + noise)
        score = np.log(weight) - (y - mean) @ inverse @ (y - mean) / 2
        scores.append(score + determinant * np.linalg.slogdet(inverse)[1] / 2)
        means.append((identity - noise @ inverse) @ (y - mean) + mean)
        seconds.append(noise @ (identity - inverse @ noise) + np.outer(means[-1], means[-1]))
    shares = softmax(scores)
    first, second = shares @ means, np.tensordot(shares, seconds, 1)
    squared = np.diag(second) - 2 * y * first + y**2
    return np.bincount(prior.labels, shares, CLASSES), first, (0.5 + A) / (squared / 2 + B)


def run(prior, images, restore=True, dtype=np.float64, **settings):
    return infer(
        Components.of(prior, dtype), images, CLASSES, InferenceSettings(**settings), restore
    )


@given(seeds, st.booleans(), st.integers(1, 3))
def test_steps_equal_the_dense_equations(seed, determinant, steps):
    prior, images = random_case(seed)
    found = run(
        prior, images, shortlist=None, pruning=None, determinant=determinant, iterations=steps
    )
    for index, y in enumerate(images):
        theta = np.full(len(y), 0.25)
        for _ in range(steps):
            probabilities, restored, theta = dense_step(prior, y, theta, determinant)
        assert_allclose(found.probabilities[index], probabilities, rtol=0, atol=1e-8)
        assert_allclose(found.restored[index], restored, rtol=0, atol=1e-8)
        assert_allclose(1 / found.noise[index], theta, rtol=1e-8)


def test_the_gamma_prior_enters_as_in_equation_13():
    prior, (y,) = random_case(1, images=1)
    squared = 2 * ((0.5 + A) / dense_step(prior, y, np.full(len(y), 0.25), False)[2] - B)
    found = run(prior, y[None], iterations=1, gamma_shape=0.3, gamma_rate=0.02)
    assert_allclose(1 / found.noise[0], (0.5 + 0.3) / (squared / 2 + 0.02), rtol=1e-6)


@pytest.mark.parametrize("start", [3.0, "shortlist", "nearest"])
def test_each_first_precision_is_what_the_docs_say(start):
    prior, (y,) = random_case(1, images=1)
    means = np.array([mean for _, mean, _ in dense_components(prior)])
    spread = (y - means) ** 2 + np.repeat([s.space.residue for s in prior.spaces], 5)[:, None]
    nearest = np.abs(y - means).sum(axis=1).argmin()
    theta = {
        3.0: np.full(len(y), 3.0),
        "shortlist": 1 / spread.mean(0),
        "nearest": 1 / spread[nearest],
    }
    found = run(prior, y[None], first_precision=start, iterations=1)
    assert_allclose(found.restored[0], dense_step(prior, y, theta[start], False)[1], atol=1e-8)


@given(seeds)
def test_the_bound_never_falls(seed):
    prior, images = random_case(seed)
    shape = 0.5 + A

    def terms_in_theta(noise):
        rate = shape * noise
        divergence = (
            (shape - A) * digamma(shape) - gammaln(shape) + gammaln(A)
            + A * np.log(rate / B) + shape * (B - rate) / rate
        )  # fmt: skip
        return ((digamma(shape) - np.log(shape)) / 2 - divergence).sum(axis=1)

    noise, bounds = np.full(images.shape, 4.0), []
    for steps in range(1, 12):
        found = run(prior, images, shortlist=None, pruning=None, determinant=True, iterations=steps)
        bounds.append(found.log_evidence + terms_in_theta(noise))
        noise = found.noise
    assert np.diff(bounds, axis=0).min() > -1e-9
    assert (bounds[-1] > bounds[0] + 0.01).all()


@given(seeds, st.sampled_from([1, 4, None]), st.sampled_from([0.5, 0.95, None]), st.booleans())
def test_shortlist_pruning_and_early_exit_equal_the_plain_loop(seed, shortlist, pruning, restore):
    prior, images = random_case(seed, images=40)
    settings = InferenceSettings(shortlist=shortlist, pruning=pruning, iterations=4)
    loop = PlainLoop(prior, CLASSES, settings)
    probabilities, restored = zip(*map(loop.infer, images), strict=True)
    found = run(prior, images, restore, **settings._asdict())
    assert_allclose(found.probabilities, probabilities, atol=1e-8)
    if restore:
        assert_allclose(found.restored, restored, atol=1e-8)


@given(seeds, st.integers(2, 12))
def test_without_pruning_converged_means_that_the_last_step_moved_no_class(seed, steps):
    prior, images = random_case(seed, images=20)
    before, after = (run(prior, images, pruning=None, iterations=n) for n in (steps - 1, steps))
    moved = np.abs(after.probabilities - before.probabilities).max(axis=1)
    assert (after.converged == (moved < 1e-3) | (np.ptp(prior.labels) == 0)).all()


@given(seeds, st.integers(1, 5))
def test_restoring_does_not_change_which_images_converged(seed, steps):
    prior, images = random_case(seed, images=20)
    quick, whole = (run(prior, images, restore, iterations=steps) for restore in (False, True))
    assert (quick.converged == whole.converged).all()


def test_no_iterations_gives_the_class_of_the_nearest_mean():
    prior, images = random_case(2, images=30)
    means = np.array([mean for _, mean, _ in dense_components(prior)])
    nearest = np.abs(images[:, None] - means).sum(axis=2).argmin(axis=1)
    found = run(prior, images, iterations=0)
    assert (found.probabilities.argmax(axis=1) == prior.labels[nearest]).all()


@given(seeds)
def test_the_prior_alone_equals_dense_gaussians(seed):
    prior, images = random_case(seed)
    joint = [
        np.log(w) + multivariate_normal(m, c).logpdf(images) for w, m, c in dense_components(prior)
    ]
    expected = [np.bincount(prior.labels, row, CLASSES) for row in softmax(joint, axis=0).T]
    assert_allclose(class_probabilities(prior, images, CLASSES), expected, atol=1e-10)


@given(seeds, st.integers(1, 9), st.integers(1, 70))
def test_l1_distances(seed, count, others):
    a, b = np.split(np.random.default_rng(seed).normal(size=(count + others, 11)), [count])
    assert_allclose(l1_distances(a, b), np.abs(a[:, None] - b).sum(axis=2))
