"""The blind classifier, as its users meet it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import zoom
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from corruptbench import RobustClassifier
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.methods.robust.confidence import probabilities_of
from corruptbench.report.analysis.statistics import calibration_error
from corruptbench.settings import load_kind

DIGITS = load_digits()
IMAGES = zoom(DIGITS.images[:750], (1, 2, 2), order=1) / 8 - 1
TRAIN, TEST = IMAGES[:600], IMAGES[600:]
LABELS, TRUTH = DIGITS.target[:600], DIGITS.target[600:750]


@pytest.fixture(scope="module")
def model():
    return RobustClassifier().fit(TRAIN, LABELS)


def damage(kind, **settings):
    return load_kind(CORRUPTIONS, kind)(**settings)(TEST, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("impulse", {"rate": 0.6}),
        ("dead-rows", {"rate": 0.4}),
        ("block", {}),
        ("brightness", {"offset": 1.0}),
        ("shift", {"pixels": 3}),
    ],
)
def test_it_makes_far_fewer_errors_than_the_nearest_neighbour(model, kind, settings):
    images, _ = damage(kind, **settings)
    rival = KNeighborsClassifier(1).fit(TRAIN.reshape(600, -1), LABELS)
    rival_error = 1 - rival.score(images.reshape(150, -1), TRUTH)
    assert 1 - model.score(images, TRUTH) < 0.7 * rival_error


@pytest.mark.parametrize("kind", ["random-impulse", "blocks", "stripes"])
def test_it_finds_the_damage_and_repairs_it(model, kind):
    images, mask = damage(kind)
    repair = model.restore(images)
    assert roc_auc_score(mask.ravel(), repair.corruption.ravel()) > 0.85
    assert np.mean((repair.images - TEST) ** 2) < 0.3 * np.mean((images - TEST) ** 2)


def test_clean_images_are_recognised_and_left_alone(model):
    assert model.score(TEST, TRUTH) > 0.93
    repair = model.restore(TEST)
    assert np.median(np.abs(repair.images - TEST).mean(axis=(1, 2))) < 0.02
    assert np.median(repair.corruption.mean(axis=(1, 2))) < 0.05


def test_a_shift_is_undone_and_damage_is_shown_where_it_was_seen(model):
    moved = np.pad(TEST, [(0, 0), (0, 0), (3, 0)], constant_values=-1)[:, :, :16]
    moved[:, 8, 3] = 1
    repair = model.restore(moved)
    assert np.median(np.abs(repair.images - TEST).mean(axis=(1, 2))) < 0.1
    assert np.median(repair.corruption[:, 8, 3]) > 0.5 > np.median(repair.corruption[:, 8, 0])


@pytest.mark.parametrize("kind", ["scribbles", "blocks", "impulse"])
def test_the_probability_ranks_right_above_wrong_and_is_calibrated(model, kind):
    images, _ = load_kind(CORRUPTIONS, kind)()(np.tile(TEST, (3, 1, 1)), np.random.default_rng(0))
    probabilities = model.predict_proba(images)
    right, top = probabilities.argmax(axis=1) == np.tile(TRUTH, 3), probabilities.max(axis=1)
    assert roc_auc_score(right, top) > 0.8
    assert calibration_error(top, right) < 0.08


def test_blanks_dirt_and_noise_are_unfamiliar_and_improbable(model):
    rng = np.random.default_rng(0)
    blanks = np.linspace(-1, 1, 20)[:, None, None] * np.ones((16, 16))
    dots = np.where(np.arange(256) == rng.integers(256, size=(20, 1)), 1.0, -1).reshape(20, 16, 16)
    smudges, _ = load_kind(CORRUPTIONS, "blocks")(cover=0.15)(-np.ones((20, 16, 16)), rng)
    members = model.score_samples(np.concatenate([damage(k)[0][:40] for k in ("impulse", "block")]))
    assert np.mean(members > 0.5) > 0.85
    for junk in (blanks, dots, smudges, rng.uniform(-1, 1, (20, 16, 16))):
        familiarity = model.score_samples(junk)
        assert np.mean(members[:, None] > familiarity) > 0.95
        assert np.mean(familiarity < 0.5) >= 0.9
        assert model.predict_proba(junk).max() < 0.7


def test_classes_left_out_of_training_are_less_familiar():
    model = RobustClassifier().fit(TRAIN[LABELS < 7], LABELS[LABELS < 7])
    assert roc_auc_score(TRUTH < 7, model.score_samples(TEST)) > 0.85


def test_classes_that_differ_only_in_colour_are_told_apart_and_repaired_in_colour():
    rng, tints = np.random.default_rng(0), np.array([[1, 0.3, 0.3], [0.3, 0.66, 0.3]])  # one grey
    labels = rng.integers(2, size=200)
    images = (IMAGES[:200, ..., None] + 1) * tints[labels, None, None] - 1
    model, clean = RobustClassifier().fit(images[:120], labels[:120]), images[120:]
    struck = rng.random(clean.shape[:3])[..., None] < 0.3
    damaged = np.where(struck, rng.uniform(-1, 1, clean.shape), clean)
    assert model.score(damaged, labels[120:]) > 0.97
    blanks = np.ones((2, 16, 16, 3)) * (2 * tints[:, None, None] - 1)
    assert model.score_samples(blanks).max() < 0.2 < 0.8 < np.median(model.score_samples(clean))
    repair = model.restore(damaged)
    assert np.mean((repair.images - clean) ** 2) < 0.2 * np.mean((damaged - clean) ** 2)
    assert roc_auc_score(struck.ravel(), repair.corruption.mean(axis=3).ravel()) > 0.9


def test_classes_that_differ_only_in_tone_are_told_apart():
    labels = np.arange(120) % 4
    swatches = np.random.default_rng(0).normal(60 * labels, 4, (12, 12, 120)).T
    assert RobustClassifier().fit(swatches[:80], labels[:80]).score(swatches[80:], labels[80:]) == 1


def test_a_smooth_veil_is_seen_through(model):
    veil = np.cos(np.linspace(0, 3, 16))[:, None] * np.linspace(0.2, 0.6, 16)
    assert model.score(0.3 * TEST + veil, TRUTH) > 0.85


def test_a_dark_image_is_recognised_though_most_of_its_pixels_are_random():
    rng, labels = np.random.default_rng(0), np.arange(200) % 10
    patterns = zoom(rng.normal(0, 0.25, (10, 12, 12)), (1, 4, 4))
    images = np.clip(patterns[labels] + rng.normal(0, 0.03, (200, 48, 48)), -1, 1)
    images[:, 0, :2] = -1, 1
    dark = 0.5 * (images[100:] + 1) - 1
    seen = np.where(rng.random(dark.shape) < 0.8, rng.uniform(-1, 1, dark.shape), dark)
    assert RobustClassifier().fit(images[:100], labels[:100]).score(seen, labels[100:]) > 0.9


def test_a_table_of_features_is_not_taken_for_blanks():
    rows, labels = load_iris(return_X_y=True)
    model = RobustClassifier().fit(rows[::2], labels[::2])
    assert np.median(model.predict_proba(rows[1::2]).max(axis=1)) > 0.7
    assert np.median(model.score_samples(rows[1::2])) > 0.5


@pytest.mark.parametrize("classes", [2, 10, 1000])
def test_probabilities_keep_the_classes_order_and_give_the_best_its_certainty(classes):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(300, classes)) ** 3 * 10 ** rng.uniform(-3, 2, (300, 1))
    scores[:20, 0] = scores[:20].max(axis=1)  # ties
    scores[20] = 0
    certainty = rng.choice([0, 1e-3, 0.3, 0.9, 0.9999, 1], 300)
    found = probabilities_of(scores, certainty)
    assert (found.argmax(axis=1) == scores.argmax(axis=1)).all()
    assert (np.diff(np.take_along_axis(found, np.argsort(-scores, stable=True), 1)) <= 0).all()
    assert_allclose(found.max(axis=1), certainty + (1 - certainty) / classes, atol=1e-5)
    assert_allclose(found.sum(axis=1), 1)


def test_an_answer_does_not_depend_on_the_other_images(model):
    images = np.concatenate([damage(kind)[0][:12] for kind in ("impulse", "contrast", "shift")])
    alone = np.concatenate([model.predict_proba(image[None]) for image in images])
    assert_allclose(model.predict_proba(images), alone, atol=1e-9)
    alone = np.concatenate([model.score_samples(image[None]) for image in images])
    assert_allclose(model.score_samples(images), alone, atol=1e-9)


@pytest.mark.filterwarnings("ignore:the images seem to be on another scale")
def test_blank_and_out_of_range_images_get_finite_answers(model):
    images = np.stack([np.full((16, 16), value) for value in (-1, 0, 1, 1e30)] + [99 * TEST[0]])
    assert_allclose(model.predict_proba(images).sum(axis=1), 1)
    assert all(np.isfinite(part).all() for part in model.restore(images))


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (4, 4), (9, 31), (64, 64)])
def test_one_image_a_class_is_enough_at_any_size(shape):
    images = np.random.default_rng(0).random((3, *shape))
    assert list(RobustClassifier().fit(images, list("abc")).predict(images)) == list("abc")


@pytest.mark.parametrize("switch", ["warps", "alignment", "spatial_prior", "edges", "contest"])
def test_each_switch_changes_the_answers(switch):
    images = np.concatenate([damage("blocks")[0][:20], damage("shift", pixels=3)[0][:20]])
    on, off = (
        RobustClassifier(**{switch: state}).fit(TRAIN[:60], LABELS[:60]).predict_proba(images)
        for state in (True, False)
    )
    assert np.abs(on - off).max() > 0.05


@pytest.mark.slow
def test_it_is_a_scikit_learn_estimator():
    check_estimator(RobustClassifier(), on_skip=None)
