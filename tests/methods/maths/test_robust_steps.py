"""Each step of the blind classifier, against a brute-force version or a known answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import affine_transform
from scipy.special import expit
from scipy.stats import logistic
from sklearn.datasets import load_digits

from corruptbench.datasets.pie import PIE
from corruptbench.images import grey
from corruptbench.methods.robust import channel, mask, plane, search, tone
from corruptbench.methods.robust.alignment import fit_templates, propose_shifts, shifted
from corruptbench.methods.robust.channel import GREYS, LEVELS, NOISES, Channel
from corruptbench.methods.robust.cholesky import weighted_gram
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.contest import agreement
from corruptbench.methods.robust.diagnosis import Diagnoser
from corruptbench.methods.robust.edges import Edges
from corruptbench.methods.robust.exemplars import fit_exemplars
from corruptbench.methods.robust.leave_one_out import Labelled
from corruptbench.methods.robust.search import ExemplarIndex, Query, best_exemplars
from corruptbench.methods.robust.subspace import posterior_mean

DIGITS = load_digits()
IMAGES = (DIGITS.images / 8 - 1).astype(np.float32)
seeds = st.integers(0, 2**32 - 1)


LAWS = channel.inlier_laws(np.eye(LEVELS))


def exemplars_of(images, labels):
    train = Labelled(plane.to_bytes(images), labels, np.arange(len(labels)))
    return fit_exemplars(train, True, Constants(), np.random.default_rng(0))


@pytest.fixture(scope="module")
def index():
    return ExemplarIndex.of(exemplars_of(IMAGES[:400], DIGITS.target[:400]), 64)


@given(seeds, st.integers(1, 12), st.integers(1, 12))
def test_a_warp_is_scipys_affine_transform(seed, height, width):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (1, height, width), np.uint8)
    warps = plane.random_warps(1, 0.1, 0.2, rng)
    size = np.array([height, width])
    offset = warps[0, :, 2] * size - warps[0, :, :2] @ (size - 1) / 2
    matrix = np.eye(2) + warps[0, :, :2]
    expected = affine_transform(image[0] / 1, matrix, offset, order=1, mode="nearest")
    assert_allclose(plane.warp(image, np.arange(1), warps)[0], expected, atol=0.501)
    assert_array_equal(plane.warp(image, np.arange(1), 0 * warps), image)


def test_noise_is_a_clipped_logistic_law():
    edges = (GREYS[1:] + GREYS[:-1])[:, None] / 2
    below = logistic.cdf(edges, GREYS, NOISES[:, None, None] * 3**0.5 / np.pi)
    assert_allclose(LAWS, np.diff(below, axis=1, prepend=0, append=1), atol=1e-4)


@given(seeds)
def test_em_never_lowers_the_posterior_of_the_outlier_law(seed):
    rng = np.random.default_rng(seed)
    pairs = rng.poisson(0.2 + 9 * np.eye(LEVELS)).astype(np.float32)[None]

    def posterior(steps):
        mass = channel.outlier_masses(pairs, LAWS, steps)[0][0, 1].astype(float)
        kept = 1 - mass.sum()
        likelihood = (pairs[0] * np.log(kept * LAWS[1] + mass[:, None])).sum()
        return likelihood + 0.01 * np.log(mass).sum() + (3 - 0.01 * LEVELS) * np.log(kept)

    values = [posterior(steps) for steps in range(8)]
    assert (np.diff(values) > -1e-3).all()
    assert values[-1] > values[0] + 1


@pytest.mark.parametrize(("noise", "rate"), [(0, 0.4), (3, 0), (2, 0.2)])
def test_the_channel_that_made_the_counts_is_recovered(noise, rate):
    salt = np.eye(LEVELS)[-1]
    pairs = 50 * ((1 - rate) * LAWS[noise] + rate * salt[:, None])
    found, evidence = channel.fit_channel(np.float32([pairs]), LAWS, 1, 0.01)
    assert found.noise[0] == noise and evidence[0] > 0
    assert_allclose(found.rate[0] * found.outlier[0], rate * salt, atol=0.01)


@pytest.mark.parametrize("shape", [(6, 9), (3, 6, 9)])
def test_neighbour_means_leave_the_pixel_out(shape):
    image, boxes = np.random.default_rng(0).random(shape, np.float32), mask.neighbourhoods(shape, 0)
    found = np.empty((len(boxes[0]), *shape), np.float32)
    mask.neighbour_means(image.ravel(), *boxes, np.float32(0), found.reshape(len(found), -1))
    for place in np.ndindex(shape):
        away = np.abs(np.indices(shape).T - place).T
        reach, others = away[-2:].max(axis=0), away.any(axis=0)
        regions = [reach <= 1, reach <= 2, away[-2] == 0, away[-1] == 0, reach == 0]
        for means, near in zip(found, regions[: len(shape) + 2], strict=True):
            assert_allclose(means[place], image[near & others].mean(), atol=1e-5)


def test_the_spatial_prior_takes_the_shape_of_the_damage():
    damage = np.zeros((3, 24, 24), bool)
    damage[0] = np.random.default_rng(0).random((24, 24)) < 0.3
    damage[1, 4:14, 6:16] = damage[2, ::4] = True
    damage = damage.reshape(3, -1)
    even = Channel(0, np.full((3, LEVELS), 1 / LEVELS, "f"), np.full(damage.shape, 0.3, "f"))
    seen = np.uint8(damage), np.float32(~damage), np.ones(damage.shape, "f")
    rates = mask.fit_mask(even, *seen, (24, 24), Constants()).rate
    assert rates[0].std() < 0.03
    assert ((rates[1:] > 0.5) == damage[1:]).mean() > 0.98


def test_the_quick_logistic_is_near_the_true_one():
    logits, found = np.linspace(-30, 30, 601, dtype="f"), np.empty(601, "f")
    mask._logistic(np.float32(1), np.ones(1, "f"), logits[None], found)
    assert_allclose(found, expit(logits + 1), atol=1e-3)


def test_a_search_of_every_cell_finds_the_best_exemplars(index):
    images, labels = IMAGES[500:502].reshape(2, -1), np.array([3, 7])
    query, all_ = Query.of(index, -((images[..., None] - GREYS) ** 2)), len(index.pixels)
    found, scores = best_exemplars(index, query, 5, all_, all_)
    of_label, _ = best_exemplars(index, query, 5, all_, all_, (np.arange(2), labels))
    hasty, _ = best_exemplars(index, query, 5, len(index.cell_labels) // 10, 50)
    for n, table in enumerate(query.tables):
        exact = table[np.arange(64), index.pixels // (256 // LEVELS)].sum(axis=1)
        assert_allclose(scores[n], np.sort(exact)[:-6:-1], atol=1e-4)
        assert_allclose(exact[found[n]], scores[n], atol=1e-4)
        assert set(of_label[n]) == set(np.argsort(-exact + 1e3 * (index.labels != labels[n]))[:5])
        assert found[n, 0] in hasty[n]


@given(st.lists(st.integers(-3, 3) | st.floats(-1e6, 1e6), max_size=60), st.integers(1, 20))
def test_bisection_finds_the_highest_scores_even_among_ties(values, count):
    scores = np.array(values, np.float32)
    places = search._highest(scores, count)
    assert len(set(places)) == len(places)
    assert sorted(scores[places]) == sorted(scores)[-count:]


def test_a_class_with_too_few_exemplars_is_padded(index):
    members, query = np.flatnonzero(index.labels == 3), Query.of(index, np.ones((1, 64, 32), "f"))
    count = len(members) + 2
    rows, _ = best_exemplars(index, query, count, count, count, (np.arange(1), np.array([3])))
    assert sorted(rows[0]) == [-1, -1, *members]


def test_a_smooth_veil_is_undone_whatever_the_untrusted_pixels_hold():
    rng = np.random.default_rng(0)
    clean, trust = rng.uniform(-0.9, 0.9, (1, 400)), rng.random((1, 400)) < 0.7
    veil = 0.3 * np.cos(np.linspace(0, np.pi, 20)).repeat(20)
    seen = np.where(trust, 0.4 * clean + veil + 0.1, rng.uniform(-1, 1, 400))
    assert_allclose(
        tone.retoned(seen, clean, trust, (20, 20), 4, 0)[trust], clean[trust], atol=0.03
    )


def test_edges_agree_over_a_region_but_not_pixel_by_pixel():
    rng = np.random.default_rng(0)
    face, texture = plane.blur(rng.standard_normal((2, 1, 40, 40), np.float32), 1)
    covered = np.where(np.arange(40) < 20, texture, 0.2 * face)
    none, half, whole = (agreement(seen, face, 1, 5) for seen in (texture, covered, face))
    assert none < 0.05 * whole < 0.2 * whole < half


def test_the_edges_of_damage_count_for_nothing():
    stroke, band, intact = np.zeros((3, 1, 32, 32), np.float32)
    stroke[:, 2:12, 14:17], band[:, 24:28], intact[:, :18] = 1, 1, 1
    edges = Edges.suiting((32, 32), False, Constants())
    assert_allclose(edges(stroke + band, intact), edges(stroke), atol=1e-3)
    assert np.abs(edges(stroke + band) - edges(stroke)).max() > 0.05
    assert agreement(stroke + band, band, intact, 2) < 1e-3 * agreement(stroke + band, band, 1, 2)


def test_warps_are_kept_for_digits_and_dropped_for_aligned_faces(index, mirror):
    assert len(index.pixels) == 17 * 400
    faces = PIE(test_stride=1000).load({"PIE.zip": mirror / "pie" / "PIE.zip"}).train
    faces = faces.take(faces.groups == 0)
    found = exemplars_of(grey(faces.read()), faces.labels)
    assert len(found.sources) == len(faces)


@pytest.mark.parametrize("rate", [0, 0.2, 0.4])
def test_the_rate_of_impulses_is_inferred(index, rate):
    rng = np.random.default_rng(0)
    clean = IMAGES[500:560].reshape(60, 64)
    struck = np.where(rng.random(clean.shape) < rate, rng.choice([-1, 1], clean.shape), clean)
    _, outliers, _ = Diagnoser(index, None, True, Constants())(struck.astype(np.float32))
    assert abs(outliers.mean() - rate) < 0.07


@given(seeds)
def test_the_subspace_fit_is_the_dense_gaussian_posterior(seed):
    rng = np.random.default_rng(seed)
    basis, precision, y = rng.normal(size=(5, 30)), rng.uniform(0.1, 9, 30), rng.normal(size=30)
    prior = basis.T @ basis
    expected = prior @ np.linalg.solve(prior + np.diag(1 / precision), y)
    found = posterior_mean(*map(np.float32, (basis, precision, y))) @ basis
    assert_allclose(found, expected, atol=1e-4)


@given(seeds, st.integers(1, 11), st.integers(1, 70))
def test_the_blocked_gram_matrix_is_the_plain_product(seed, count, size):
    rng = np.random.default_rng(seed)
    rows, weights = rng.standard_normal((count, size), np.float32), rng.random(size, np.float32)
    wanted = rows * weights @ rows.T
    assert_allclose(np.tril(weighted_gram(rows, weights)), np.tril(wanted), atol=1e-4)


def test_edges_ignore_tone_and_unsigned_ones_a_negative():
    signed, unsigned = (Edges.suiting((8, 8), signed, Constants()) for signed in (True, False))
    assert_allclose(signed(0.3 * IMAGES[:9] + 0.4), signed(IMAGES[:9]), atol=1e-3)
    assert_allclose(unsigned(-IMAGES[:9]), unsigned(IMAGES[:9]), atol=1e-3)
    assert np.abs(signed(-IMAGES[:9]) - signed(IMAGES[:9])).max() > 0.05


def test_a_shift_is_proposed_and_undone():
    rng = np.random.default_rng(0)
    images = plane.blur(rng.standard_normal((5, 20, 15), np.float32), 1)
    moved = np.roll(images, (3, -2), axis=(1, 2))
    (shifts,), promise = propose_shifts(fit_templates(images, rng), moved, 1)
    assert (shifts == [3, -2]).all() and (promise > 0.3).all()
    sources, visible = shifted((20, 15), shifts[:1])
    assert visible.sum() == 17 * 13
    assert_array_equal(moved[0].ravel()[sources] * visible, images[0].ravel() * visible)
