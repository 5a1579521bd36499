"""Each step of the blind classifier, against a brute-force version or a known answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import affine_transform
from scipy.special import softmax
from scipy.stats import logistic
from sklearn.datasets import load_digits

from corruptbench.datasets.pie import PIE
from corruptbench.images import grey
from corruptbench.methods.robust import channel, mask, plane
from corruptbench.methods.robust.alignment import fit_templates, propose_shifts, shifted
from corruptbench.methods.robust.channel import GREYS, LEVELS
from corruptbench.methods.robust.diagnosis import diagnose
from corruptbench.methods.robust.exemplars import fit_exemplars
from corruptbench.methods.robust.recogniser import edge_features
from corruptbench.methods.robust.search import (
    ExemplarIndex,
    best_exemplars,
    cubics,
    exemplar_posterior,
)
from corruptbench.methods.robust.subspace import posterior_mean

DIGITS = load_digits()
IMAGES = (DIGITS.images / 8 - 1).astype(np.float32)
seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def index():
    rng = np.random.default_rng(0)
    return ExemplarIndex.of(fit_exemplars(IMAGES[:400], DIGITS.target[:400], True, rng))


@given(seeds, st.integers(1, 12), st.integers(1, 12))
def test_a_warp_is_scipys_affine_transform(seed, height, width):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (1, height, width), np.uint8)
    warps = plane.random_warps(1, rng)
    size = np.array([height, width])
    offset = warps[0, :, 2] * size - warps[0, :, :2] @ (size - 1) / 2
    matrix = np.eye(2) + warps[0, :, :2]
    expected = affine_transform(image[0] / 1, matrix, offset, order=1, mode="nearest")
    assert_allclose(plane.warp(image, np.arange(1), warps)[0], expected, atol=0.501)
    assert_array_equal(plane.warp(image, np.arange(1), 0 * warps), image)


@given(st.floats(0.05, 3), st.floats(-2, 2), st.floats(0.01, 1))
def test_the_transfer_is_a_clipped_logistic_law(gain, offset, noise):
    found = channel.transfer(*np.float32([[gain], [offset], [noise]]))[0]
    edges = (GREYS[1:] + GREYS[:-1])[:, None] / 2
    below = logistic.cdf(edges, gain * GREYS + offset, noise * 3**0.5 / np.pi)
    assert_allclose(found, np.diff(below, axis=0, prepend=0, append=1), atol=1e-4)


@given(seeds)
def test_em_never_lowers_the_posterior_of_the_outlier_law(seed):
    rng = np.random.default_rng(seed)
    pairs = rng.poisson(0.2 + 9 * np.eye(LEVELS)).astype(np.float32)[None]
    inlier = channel.transfer(*np.float32([[[1]], [[0]], [[0.1]]]))

    def posterior(steps):
        mass = channel.outlier_masses(pairs, inlier, steps)[0, 0].astype(float)
        kept = 1 - mass.sum()
        likelihood = (pairs[0] * np.log(kept * inlier[0, 0] + mass[:, None])).sum()
        return likelihood + 0.01 * np.log(mass).sum() + (3 - 0.01 * LEVELS) * np.log(kept)

    values = [posterior(steps) for steps in range(8)]
    assert (np.diff(values) > -1e-3).all()
    assert values[-1] > values[0] + 1


@pytest.mark.parametrize(
    ("gain", "offset", "noise", "rate"), [(1, 0, 0.01, 0.4), (1, 0, 0.3, 0), (0.5, 0.25, 0.01, 0.2)]
)
def test_the_channel_that_made_the_counts_is_recovered(gain, offset, noise, rate):
    law = np.eye(LEVELS, dtype=np.float32)
    salt = law[-1]
    made = channel.transfer(*np.float32([[gain], [offset], [noise]]))
    pairs = 50 * ((1 - rate) * made + rate * salt[:, None])
    found, _ = channel.fit_channel(pairs, law, np.float32([[0.5, 2]]), np.float32([[0.25, 0]]))
    assert_allclose([found.gain[0], found.offset[0], found.noise[0]], [gain, offset, noise])
    assert_allclose(found.rate[0] * found.outlier[0], rate * salt, atol=0.01)


def test_neighbour_means_leave_the_pixel_out():
    image = np.random.default_rng(0).random((6, 9), np.float32)
    found = mask.neighbour_means(image[None])[0].reshape(4, 6, 9)
    for row, column in np.ndindex(6, 9):
        down, across = np.abs(np.indices((6, 9)) - np.array([row, column])[:, None, None])
        reach = np.maximum(down, across)
        for k, near in enumerate([reach <= 1, reach <= 2, down == 0, across == 0]):
            assert_allclose(found[k, row, column], image[near & (reach > 0)].mean(), atol=1e-5)


def test_the_spatial_prior_takes_the_shape_of_the_damage():
    damage = np.zeros((3, 24, 24), np.float32)
    damage[0] = np.random.default_rng(0).random((24, 24)) < 0.3
    damage[1, 4:14, 6:16] = 1
    damage[2, ::4] = 1
    weights = np.zeros((3, 5), np.float32)
    for _ in range(8):
        rates, weights = mask.outlier_rates(damage, weights)
    assert rates[0].std() < 0.03
    assert weights[1, 1:].argmax() == 0 and weights[2, 1:].argmax() == 2
    assert ((rates[1:] > 0.5) == damage[1:].reshape(2, -1)).mean() > 0.98


def test_a_search_of_every_cell_finds_the_nearest_exemplars(index):
    images, labels = IMAGES[500:502].reshape(2, -1), np.array([3, 7])
    scores = cubics(-((images[..., None] - GREYS) ** 2))
    everything = len(index.pixels)
    for n, image in enumerate(images):
        distances = ((plane.from_bytes(index.pixels) - image) ** 2).sum(axis=1)
        nearest = np.argsort(distances)[:5]
        assert set(best_exemplars(index, scores, 5, everything)[n]) == set(nearest)
        assert nearest[0] in best_exemplars(index, scores, 5, everything // 10)[n]
        of_label = np.argsort(np.where(index.labels == labels[n], distances, np.inf))[:5]
        assert set(best_exemplars(index, scores, 5, everything, labels)[n]) == set(of_label)


def test_a_class_with_too_few_exemplars_repeats_them(index):
    members = np.flatnonzero(index.labels == 3)
    count = 2 * len(members)
    rows = best_exemplars(index, np.ones((1, 3, 64), np.float32), count, count, np.array([3]))
    assert sorted(rows[0]) == sorted([*members, *members])


def test_exemplars_are_weighed_by_their_exact_scores(index):
    tables = np.random.default_rng(0).standard_normal((1, 64, LEVELS), np.float32)
    rows = np.array([[3, 900, 2000]])
    levels = index.pixels[rows[0]] // (256 // LEVELS)
    expected = softmax(0.2 * tables[0, np.arange(64), levels].sum(axis=1))
    weights, shares = exemplar_posterior(tables, index.pixels, rows, 0.2)
    assert_allclose(weights[0], expected, atol=1e-5)
    assert_allclose(shares[0], np.tensordot(expected, np.eye(LEVELS)[levels], 1), atol=1e-5)


def test_warps_are_kept_for_digits_and_dropped_for_aligned_faces(index, mirror):
    assert len(index.pixels) == 17 * 400
    faces = PIE(test_stride=1000).load({"PIE.zip": mirror / "pie" / "PIE.zip"}).train
    faces = faces.take(faces.groups == 0)
    found = fit_exemplars(grey(faces.read()), faces.labels, True, np.random.default_rng(0))
    assert len(found.sources) == len(faces)


@pytest.mark.parametrize("rate", [0, 0.2, 0.4])
def test_the_rate_of_impulses_is_inferred(index, rate):
    rng = np.random.default_rng(0)
    clean = IMAGES[500:560].reshape(60, 64)
    struck = np.where(rng.random(clean.shape) < rate, rng.choice([-1, 1], clean.shape), clean)
    found = diagnose(index, struck.astype(np.float32), np.ones_like(clean), spatial=True)
    assert abs(found.outliers.mean() - rate) < 0.07


@given(seeds)
def test_the_subspace_fit_is_the_dense_gaussian_posterior(seed):
    rng = np.random.default_rng(seed)
    basis, precision, y = rng.normal(size=(5, 30)), rng.uniform(0.1, 9, 30), rng.normal(size=30)
    prior = basis.T @ basis
    expected = prior @ np.linalg.solve(prior + np.diag(1 / precision), y)
    found = posterior_mean(basis[None], precision[None], y[None])[0, 0] @ basis
    assert_allclose(found, expected, atol=1e-4)


def test_edge_features_ignore_tone():
    assert_allclose(edge_features(0.3 * IMAGES[:9] + 0.4), edge_features(IMAGES[:9]), atol=1e-4)


def test_a_shift_is_proposed_and_undone():
    rng = np.random.default_rng(0)
    images = plane.blur(rng.standard_normal((5, 20, 15), np.float32), 1)
    moved = np.roll(images, (3, -2), axis=(1, 2))
    shifts, promise = propose_shifts(fit_templates(images, rng), moved)
    assert (shifts == [3, -2]).all() and (promise > 0.3).all()
    sources, visible = shifted((20, 15), shifts[:1])
    assert visible.sum() == 17 * 13
    assert_array_equal(moved[0].ravel()[sources] * visible, images[0].ravel() * visible)
