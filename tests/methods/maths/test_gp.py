"""The factored mathematics against dense Gaussian processes on every observation."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from corruptbench.methods.gp import class_models, empirical, posterior, predictive, regression
from corruptbench.methods.gp.covariance import Covariance
from corruptbench.methods.gp.kernels import grid_basis

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
seeds, kernels = st.integers(0, 2**32 - 1), st.sampled_from(["gaussian", "laplace"])
close = partial(assert_allclose, rtol=0, atol=1e-8)
SHAPE = (3, 4)
PIXELS = np.argwhere(np.ones(SHAPE))


def dense_kernel(kernel, a, b, length):
    steps = (a[:, None] - b[None]) / length
    return np.exp(-(steps**2).sum(-1) / 2 if kernel == "gaussian" else -np.abs(steps).sum(-1))


def dense(covariance, basis=None):
    matrix = np.diag(covariance.diagonal) + covariance.factor.T @ covariance.factor
    rotation = np.eye(len(matrix)) if basis is None else np.kron(basis.down, basis.across)
    return rotation @ matrix @ rotation.T


def dense_class(prior, noise, images):
    """The mean, covariance and log evidence from all n·d points."""
    count = len(images)
    joint = np.kron(np.ones((count, count)), prior) + np.kron(np.eye(count), noise)
    cross = np.tile(prior, count)
    gain = np.linalg.solve(joint, cross.T).T
    evidence = multivariate_normal(cov=joint).logpdf(images.ravel())
    return gain @ images.ravel(), prior - gain @ cross.T, evidence


def two_classes(count=6):
    rng = np.random.default_rng(3)
    labels = np.repeat([0, 1], [count, count + 2])
    smooth = np.linalg.cholesky(dense_kernel("gaussian", PIXELS, PIXELS, 1.2) + 0.2 * np.eye(12))
    pictures = rng.normal(size=(2, 12)) @ smooth.T - 1
    return pictures[labels] + 0.3 * rng.normal(size=(len(labels), 12)) @ smooth.T, labels


def fitted(variation, kernel="gaussian"):
    images, labels = two_classes()
    sample = empirical.summarise(images, labels)
    if variation == "white":
        choose = partial(class_models.white, sample)
    elif variation == "stationary":
        parts = [(images[labels == c], labels[labels == c]) for c in (0, 1)]
        roots = [empirical.scatter_root(*part, sample.means) for part in parts]
        choose = partial(class_models.stationary, sample, roots)
    else:
        spreads = empirical.sample_covariances(images, labels, sample, variation)
        noises = [empirical.shrink(spread, 0.2, sample.variance) for spread in spreads]
        search = class_models.per_pixel if variation == "diagonal" else class_models.given
        choose = partial(search, sample, noises)
    return class_models.fit(sample, SHAPE, kernel, choose), images, labels


@quick
@given(seeds, kernels, st.integers(1, 3), st.integers(1, 8), st.integers(1, 30))
def test_replicated_regression_equals_the_dense_gp(seed, kernel, dimensions, places, count):
    rng = np.random.default_rng(seed)
    length, amplitude, noise = np.exp(rng.uniform(-2.5, 1, 3))
    points = rng.normal(size=(places, dimensions))[rng.integers(places, size=count)]
    values, new = rng.normal(size=count), np.vstack([rng.normal(size=(4, dimensions)), points[:1]])
    data = regression.summarise(points, values)
    model = regression.fit(data, kernel, length, amplitude, noise)

    joint = amplitude * dense_kernel(kernel, points, points, length) + noise * np.eye(count)
    cross = amplitude * dense_kernel(kernel, new, points, length)
    covariance = amplitude * dense_kernel(kernel, new, new, length)
    covariance -= cross @ np.linalg.solve(joint, cross.T)
    assert len(model.places) <= places
    close(regression.predict_mean(model, new), cross @ np.linalg.solve(joint, values))
    close(regression.predict_covariance(model, new), covariance)
    close(regression.predict_variance(model, new), covariance.diagonal())
    close(model.log_evidence, multivariate_normal(cov=joint).logpdf(values))


@quick
@given(seeds, st.integers(1, 6), st.integers(0, 7), st.integers(1, 5))
def test_posterior_and_evidence_equal_the_dense_gp(seed, size, rank, count):
    rng = np.random.default_rng(seed)
    prior = rng.uniform(0, 2, size) * (rng.random(size) < 0.8)
    noise = Covariance(rng.uniform(0.05, 1, size), rng.normal(size=(rank, size)))
    images = rng.normal(size=(count, size))
    mean, covariance, evidence = dense_class(np.diag(prior), dense(noise), images)

    found = posterior.posterior(prior, noise, images.mean(axis=0), count)
    close(found.mean, mean)
    close(dense(found.covariance), covariance)
    variances, axes = np.linalg.eigh(dense(noise))
    scatter = count * (images @ axes).var(axis=0)
    of_mean = posterior.mean_evidence(prior, noise, images.mean(axis=0), count)
    close(of_mean + posterior.scatter_evidence(variances, scatter, count), evidence)


@pytest.mark.parametrize("kernel", ["gaussian", "laplace"])
@pytest.mark.parametrize("shape", [(3, 4), (1, 9), (2, 1), (1, 1)])
def test_the_grid_basis_diagonalises_the_kernel(kernel, shape):
    pixels, basis = np.argwhere(np.ones(shape)), grid_basis(kernel, shape, 1.7)
    rotation, identity = basis.rows(np.arange(len(pixels))), np.eye(len(pixels))
    close(rotation * basis.eigenvalues @ rotation.T, dense_kernel(kernel, pixels, pixels, 1.7))
    close(rotation @ rotation.T, identity)
    close(basis.coordinates(identity), rotation)
    close(basis.pixels(identity), rotation.T)


@pytest.mark.parametrize("kernel", ["gaussian", "laplace"])
@pytest.mark.parametrize("variation", ["white", "stationary", "diagonal", "pooled", "class"])
def test_a_fitted_class_is_the_dense_gp_at_a_peak_of_the_evidence(variation, kernel):
    model, images, labels = fitted(variation, kernel)

    def dense_fits(length=1.0, amplitude=1.0, noise=1.0):
        shape = dense_kernel(kernel, PIXELS, PIXELS, length * model.length_scale)
        return [
            dense_class(
                amplitude * known.amplitude * shape,
                noise * dense(known.variation, model.basis),
                images[labels == label] + 1,
            )
            for label, known in enumerate(model.classes)
        ]

    for known, (mean, covariance, _) in zip(model.classes, dense_fits(), strict=True):
        close(known.mean.ravel() + 1, mean)
        close(dense(known.covariance, model.basis), covariance)
    free = {"white": ["length", "noise"], "stationary": ["noise"]}.get(variation, ["length"])
    peak = sum(fit[2] for fit in dense_fits())
    for name in ["amplitude", *free]:
        for factor in (0.9, 1.1):
            assert sum(fit[2] for fit in dense_fits(**{name: factor})) < peak


@pytest.mark.parametrize("variation", ["white", "stationary", "diagonal", "pooled", "class"])
def test_missing_pixels_are_integrated_out(variation):
    model, _, _ = fitted(variation)
    rng = np.random.default_rng(0)
    images = rng.normal(size=(12, 12))
    images[rng.random(images.shape) < np.linspace(0, 0.7, 12)[:, None]] = np.nan
    images[-1] = images[-2] + 1  # the same gaps, other values
    images[5] = np.nan
    found = predictive.log_densities(model.basis, predictive.predictives(model), images)
    for label, known in enumerate(model.classes):
        covariance = dense(known.covariance, model.basis) + dense(known.variation, model.basis)
        for image, density in zip(images, found[:, label], strict=True):
            seen = ~np.isnan(image)
            if seen.any():
                law = multivariate_normal(known.mean.ravel()[seen], covariance[seen][:, seen])
            close(density, law.logpdf(image[seen]) if seen.any() else 0)


def test_a_variance_for_each_pixel_is_diagonal_over_the_pixels():
    model, images, labels = fitted("diagonal")
    pooled = empirical.summarise(images, labels).variance
    for label, known in enumerate(model.classes):
        variances = 0.8 * images[labels == label].var(axis=0, ddof=1) + 0.2 * pooled
        close(dense(known.variation, model.basis), np.diag(variances))


def test_draws_follow_the_predictive():
    model, _, _ = fitted("class")
    known = model.classes[0]
    draws = predictive.draw(model.basis, known, 50_000, np.random.default_rng(0))
    expected = dense(known.covariance, model.basis) + dense(known.variation, model.basis)
    assert_allclose(draws.mean(axis=0), known.mean, atol=0.01)
    assert_allclose(np.cov(draws.reshape(-1, 12).T), expected, atol=0.005)


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("estimate", ["diagonal", "pooled", "class"])
def test_shrinking_mixes_the_sample_covariance_with_white(count, estimate):
    images, labels = two_classes(count)
    own = [np.cov(images[labels == label].T) for label in (0, 1)]
    both = np.average(own, axis=0, weights=[count - 1, count + 1])
    sample = empirical.summarise(images, labels)
    spreads = empirical.sample_covariances(images, labels, sample, estimate)
    wanted = {"diagonal": np.array(own) * np.eye(12), "pooled": [both], "class": own}
    for spread, expected in zip(spreads, wanted[estimate], strict=True):
        found = dense(empirical.shrink(spread, 0.3, sample.variance))
        close(found, 0.7 * expected + 0.3 * both.diagonal().mean() * np.eye(12))


def test_beyond_the_largest_rank_directions_share_their_variance(monkeypatch):
    monkeypatch.setattr(empirical, "MAX_RANK", 4)
    images, labels = two_classes(40)
    sample = empirical.summarise(images, labels)
    spreads = empirical.sample_covariances(images, labels, sample, "class")
    exact = np.linalg.eigvalsh(np.cov(images[labels == 0].T))
    found = np.linalg.eigvalsh(dense(empirical.shrink(spreads[0], 0, 1)))
    close(found, [exact[:8].mean()] * 8 + list(exact[8:]))

    points = np.random.default_rng(0).normal(-1, 1, (300, 12))
    shrinkages = np.array([0.01, 0.5, 1])
    found = empirical.labels_by_shrinkage(points, sample, spreads, shrinkages)
    for shrinkage, column in zip(shrinkages, found.T, strict=True):
        laws = [dense(empirical.shrink(one, shrinkage, sample.variance)) for one in spreads]
        scores = [
            np.log(count) + multivariate_normal(mean, law).logpdf(points)
            for count, mean, law in zip(sample.counts, sample.means, laws, strict=True)
        ]
        assert np.array_equal(column, np.argmax(scores, axis=0))


def test_the_length_search_finds_the_higher_of_two_peaks():
    def evidence(length):
        return max(-(np.log(length / 0.3) ** 2), 1 - np.log(length / 40) ** 2)

    assert posterior.best_length(evidence, 0.1, 100) == pytest.approx(40, rel=0.02)
