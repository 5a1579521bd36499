import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.utils.estimator_checks import check_estimator

from corruptbench import GPClassifier, ReplicatedGPRegressor
from corruptbench.errors import InputError
from corruptbench.images import Domain
from corruptbench.methods.part import result_type
from corruptbench.store import hdf5

VARIATIONS = ["white", "stationary", "diagonal", "pooled", "class"]
DIGITS = load_digits()
IMAGES, LABELS = DIGITS.images, DIGITS.target


@pytest.fixture(scope="module")
def model():
    return GPClassifier().fit(IMAGES[::2], LABELS[::2])


def replicated_sine(dimensions=1, count=120):
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 6, (25, dimensions))[rng.integers(25, size=count)]
    return points, np.sin(points).sum(axis=1) + rng.normal(0, 0.2, count)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [GPClassifier(), ReplicatedGPRegressor()], ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("kernel", "theirs", "dimensions"),
    [("gaussian", RBF(1.3), 2), ("laplace", Matern(1.3, nu=0.5), 1)],
)
def test_the_regressor_agrees_with_scikit_learn(kernel, theirs, dimensions):
    points, values = replicated_sine(dimensions)
    ours = ReplicatedGPRegressor(kernel=kernel, length_scale=1.3, amplitude=2, noise=0.1)
    reference = GaussianProcessRegressor(2 * theirs, alpha=0.1, optimizer=None).fit(points, values)
    ours.fit(points, values)
    assert ours.log_evidence_ == pytest.approx(reference.log_marginal_likelihood_value_, abs=1e-8)
    for extra, count in (("return_std", 5000), ("return_cov", 9)):
        new = np.random.default_rng(1).uniform(-1, 7, (count, dimensions))
        found, expected = (m.predict(new, **{extra: True}) for m in (ours, reference))
        assert_allclose(found[0], expected[0], rtol=0, atol=1e-8)
        assert_allclose(found[1], expected[1], rtol=0, atol=1e-8)


@pytest.mark.parametrize(("stretch", "gain"), [(1, 1), (1e4, 1e-5)])
def test_the_regressor_finds_scikit_learns_optimum_in_any_units(stretch, gain):
    points, values = replicated_sine()
    reference = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel(), alpha=0)
    expected = np.exp(reference.fit(points, values).kernel_.theta) * [gain**2, stretch, gain**2]
    ours = ReplicatedGPRegressor().fit(stretch * points, gain * values)
    assert_allclose([ours.amplitude_, ours.length_scale_, ours.noise_], expected, rtol=0.05)


def test_the_regressor_keeps_what_is_given_and_chooses_the_rest():
    ours = ReplicatedGPRegressor(length_scale=1.5, amplitude=1).fit(*replicated_sine(count=100_000))
    assert (ours.length_scale_, ours.amplitude_) == (1.5, 1)
    assert ours.noise_ == pytest.approx(0.04, rel=0.03)


@pytest.mark.parametrize("level", [0.0, 7.0])
@pytest.mark.parametrize("points", [[[1.0]], [[1.0]] * 5, [[0.0], [1e-12], [1.0], [1.0]]])
def test_the_regressor_takes_constant_values_and_coinciding_places(points, level):
    ours = ReplicatedGPRegressor().fit(points, [level] * len(points))
    mean, deviation = ours.predict([[1.0]], return_std=True)
    assert np.isfinite([ours.log_evidence_, *deviation]).all()
    assert abs(mean[0] - level) <= max(3 * deviation[0], 1e-3)


@pytest.mark.parametrize(
    ("variation", "floor"),
    [("white", 0.88), ("stationary", 0.85), ("diagonal", 0.88), ("pooled", 0.93), ("class", 0.98)],
)
def test_accuracy_on_digits(variation, floor):
    fitted = GPClassifier(variation=variation).fit(IMAGES[::2], LABELS[::2])
    assert fitted.score(IMAGES[1::2], LABELS[1::2]) >= floor


def test_missing_pixels_cost_less_than_blank_ones(model):
    images, labels = IMAGES[1:400:2], LABELS[1:400:2]
    lost = np.random.default_rng(0).random(images.shape) < 0.4
    with_nan, blanked = (model.score(np.where(lost, fill, images), labels) for fill in (np.nan, 0))
    assert with_nan > 0.9 > blanked


def test_with_no_pixels_the_answer_is_the_class_shares(model):
    shares = np.bincount(LABELS[::2]) / len(LABELS[::2])
    assert_allclose(model.predict_proba(np.full((1, 8, 8), np.nan))[0], shares, atol=1e-8)


def test_nan_in_training_is_filled_with_a_warning_unless_a_class_never_shows_the_pixel():
    images, labels = np.array([[0, 1], [np.nan, 2], [4, 3], [9, 9], [8, 7]]), list("aaabb")
    with pytest.warns(UserWarning, match="1 NaN training pixels"):
        found = GPClassifier().fit(images, labels)
    expected = GPClassifier().fit(np.nan_to_num(images, nan=2), labels)
    assert_allclose(found.predict_proba([[5.5, 5.5]]), expected.predict_proba([[5.5, 5.5]]), 1e-6)
    images[:3, 0] = np.nan
    with pytest.raises(InputError, match="pixel 0 is NaN in every training image of class a"):
        GPClassifier().fit(images, labels)


@pytest.mark.parametrize("variation", VARIATIONS)
def test_curves_with_gaps(variation):
    rng = np.random.default_rng(0)
    labels = np.arange(160) % 2
    curves = np.sin(np.linspace(0, 6, 50) + labels[:, None]) + rng.normal(0, 0.4, (160, 50))
    fitted = GPClassifier(variation=variation, kernel="laplace").fit(curves[:60], labels[:60])
    curves[60:, 10:30] = np.nan
    assert fitted.score(curves[60:], labels[60:]) >= 0.98


@pytest.mark.parametrize("variation", VARIATIONS)
@pytest.mark.parametrize(
    "rows",
    [[0, 1, 2], [0, 0, 0, 1, 1], [0, 10, 20, 30, 1]],
    ids=["singles", "copies", "one single"],
)
def test_degenerate_classes_still_know_their_own_images(variation, rows):
    fitted = GPClassifier(variation=variation).fit(IMAGES[rows], LABELS[rows])
    assert np.isfinite(fitted.predict_proba(IMAGES[:50])).all()
    assert fitted.score(IMAGES[rows] + 0.5, LABELS[rows]) == 1


@pytest.mark.parametrize("variation", VARIATIONS)
def test_identical_constant_images_give_even_odds(variation):
    fitted = GPClassifier(variation=variation).fit(np.ones((6, 4, 4)), [0, 1] * 3)
    assert_allclose(fitted.predict_proba(np.zeros((1, 4, 4))), 0.5)


def test_pictures_are_class_means_and_draws(model):
    means, draws = model.class_pictures(np.random.default_rng(0)).values()
    expected = [IMAGES[::2][LABELS[::2] == label].mean(axis=0) / 8 - 1 for label in range(10)]
    assert_allclose(means, [expected], atol=0.1)
    assert draws.shape == (3, 10, 8, 8)
    assert model.score((draws.reshape(-1, 8, 8) + 1) * 8, np.tile(np.arange(10), 3)) > 0.9


@pytest.mark.parametrize("variation", ["white", "class"])
def test_posteriors_survive_hdf5(variation, tmp_path):
    fitted = GPClassifier(variation=variation).fit(IMAGES[:100], LABELS[:100])
    hdf5.write(tmp_path / "gp.h5", {}, fitted.parts_)
    with hdf5.reading(tmp_path / "gp.h5") as (_, file):
        parts = {"gp": hdf5.get(file["gp"], result_type(fitted.parts()["gp"]))}
    frame = Domain(fitted.classes_, fitted.image_shape_, fitted.scale_)
    loaded = GPClassifier(variation=variation).assemble(frame, parts)
    assert_allclose(loaded.predict_proba(IMAGES[100:200]), fitted.predict_proba(IMAGES[100:200]))


def test_only_a_shrinkage_that_was_searched_for_is_reported_as_chosen(model):
    assert model.chosen(model.parts_) == {"shrinkage": model.parts_["gp"].shrinkage}
    white = GPClassifier(variation="white").fit(IMAGES[:30], LABELS[:30])
    assert white.chosen(white.parts_) == {}


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="at most 2,500 pixels, and these images have 3,600"):
        GPClassifier(variation="diagonal").fit(np.zeros((2, 60, 60)), [0, 1])
    with pytest.raises(InputError, match="shrinkage"):
        GPClassifier(shrinkage=0).fit(IMAGES, LABELS)
    with pytest.raises(InputError, match="kernel"):
        ReplicatedGPRegressor(kernel="cosine").fit(*replicated_sine())
