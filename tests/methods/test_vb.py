from copy import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from benchmarks.plain_loop import PlainLoop
from corruptbench import VBClassifier
from corruptbench.corruptions.noise import Impulse
from corruptbench.datasets.usps import USPS
from corruptbench.errors import InputError
from corruptbench.images import grey
from corruptbench.methods.baselines.svm.classifiers import SVM
from corruptbench.methods.variational.classifier import GMMClassifier
from corruptbench.methods.variational.inference import InferenceSettings
from corruptbench.methods.variational.two_step import VBThenGMM, VBThenSVM

DIGITS = load_digits()
TRAIN, LABELS, CLEAN, TRUTH = (
    a[s] for s in (slice(1200), slice(1200, None)) for a in (DIGITS.images, DIGITS.target)
)
MASK = np.random.default_rng(0).random(CLEAN.shape) < 0.15
DAMAGED = np.where(MASK, np.where(CLEAN < 8, 16, 0), CLEAN)


@pytest.fixture(scope="module")
def model():
    return VBClassifier(components=5, refinement_steps=3).fit(TRAIN, LABELS)


def test_restoring_mends_the_damage_and_points_at_it(model):
    repair = model.restore(DAMAGED)
    assert repair.images.shape == repair.corruption.shape == DAMAGED.shape
    assert ((repair.images - CLEAN) ** 2).mean() < ((DAMAGED - CLEAN) ** 2).mean() / 2
    assert roc_auc_score(MASK.ravel(), repair.corruption.ravel()) > 0.9


def test_flat_images_on_another_scale_give_the_same_answers(model):
    other = VBClassifier(components=5, refinement_steps=3, image_shape=(8, 8))
    other.fit(TRAIN.reshape(-1, 64) * 4 + 100, LABELS)
    repair = other.restore(DAMAGED.reshape(-1, 64) * 4 + 100)
    assert_allclose(
        repair.images, model.restore(DAMAGED).images.reshape(-1, 64) * 4 + 100, rtol=1e-5
    )


def test_em_says_whether_it_converged(model, monkeypatch):
    assert model.converged_ is True and 2 < model.n_iter_ < 100
    assert model.training_notes(model.parts_) == []
    monkeypatch.setattr("corruptbench.methods.variational.mixture._MOST_EM_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match="in 2 steps for 10 of the 10 mixtures"):
        hurried = VBClassifier(components=5, refinement="none").fit(TRAIN, LABELS)
    assert (hurried.converged_, hurried.n_iter_) == (False, 2)
    assert VBClassifier(refinement="none").fit(TRAIN[:50], LABELS[:50]).converged_ is None


def test_more_iterations_leave_fewer_images_unconverged(model):
    hurried = copy(model).set_params(iterations=1)
    converged = hurried.inference_converged(DAMAGED)
    assert converged.mean() < 0.5 < 0.95 < model.inference_converged(DAMAGED).mean()
    assert (hurried.predict(DAMAGED) == model.predict(DAMAGED))[converged].all()


def test_what_training_chose_is_reported_by_the_settings_names():
    model = VBClassifier(components=3, refinement="none").fit(TRAIN, LABELS)
    expected = {"dimensions": 16, "density": "mixture", "refinement_steps": 0}
    assert model.chosen(model.parts_) == expected | {"components": [3] * 10}


def test_several_mixtures_are_one_density_and_label_clean_images_better():
    one, five = (
        GMMClassifier(components=12, refinement="none", mixtures=count).fit(TRAIN, LABELS)
        for count in (1, 5)
    )
    (alone,), (pooled,) = (model.parts_["prior"].spaces for model in (one, five))
    assert_allclose(pooled.mixture.means[:120], alone.mixture.means)
    assert_allclose(np.bincount(pooled.labels, np.exp(pooled.mixture.log_weights)), 0.1)
    assert five.chosen(five.parts_)["components"] == [12] * 10
    assert five.score(CLEAN, TRUTH) > one.score(CLEAN, TRUTH)
    with pytest.raises(InputError, match="kernels are the same every time"):
        GMMClassifier(density="kernel", mixtures=2).fit(TRAIN, LABELS)


@pytest.mark.parametrize(("both", "second"), [(VBThenGMM, GMMClassifier), (VBThenSVM, SVM)])
def test_two_steps_are_the_restoration_and_then_the_classifier(both, second):
    settings, train = {"components": 3, "refinement": "none"}, (TRAIN[:400], LABELS[:400])
    restored = VBClassifier(**settings).fit(*train).restore(DAMAGED).images
    after = second(**settings) if second is GMMClassifier else second()
    wanted = after.fit(*train).predict_proba(restored)
    assert_allclose(both(**settings).fit(*train).predict_proba(DAMAGED), wanted, atol=1e-3)


def test_the_number_of_threads_changes_nothing(model):
    with threadpool_limits(1):
        alone = model.predict_proba(DAMAGED)
    with threadpool_limits(2):
        assert (model.predict_proba(DAMAGED) == alone).all()


def test_few_images_a_class_choose_kernels_and_each_group_gets_an_eigenspace():
    model = VBClassifier(refinement_steps=0).fit(TRAIN[:120], LABELS[:120], ["a", "b", "c"] * 40)
    assert [len(local.labels) for local in model.parts_["prior"].spaces] == [40, 40, 40]


@pytest.mark.slow
@pytest.mark.parametrize(("density", "count"), [("kernel", 400), ("mixture", 800)])
def test_the_chosen_refinement_does_not_ruin_inference(density, count, monkeypatch):
    monkeypatch.setattr(
        "corruptbench.methods.variational.prior_fitting._KERNEL_STEPS", (0, 20, 320)
    )
    *refined, unrefined = (
        VBClassifier(density=density, refinement=refinement).fit(TRAIN[:count], LABELS[:count])
        for refinement in ("stated", "margin", "none")
    )
    least = min(model.score(DAMAGED, TRUTH) for model in refined)
    assert least > unrefined.score(DAMAGED, TRUTH) - 0.02


def test_many_images_a_class_choose_a_mixture():
    chosen = LABELS < 2
    prior = VBClassifier().fit(TRAIN[chosen], LABELS[chosen]).parts_["prior"]
    assert 2 < len(prior.labels) < chosen.sum() / 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pruning": 2}, "pruning: should be less than or equal to 1"),
        ({"first_precision": "wide"}, "first_precision: should be .*'broad'"),
        ({"image_shape": (4, 4)}, r"image_shape is \(4, 4\), but the images are \(8, 8\)"),
        ({"refinement": "leave-one-out"}, "needs density: kernel"),
        ({"refinement": "margin", "alpha": 0.5}, "needs alpha: 1"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        VBClassifier(**settings).fit(TRAIN, LABELS)


def test_a_hot_pixel_counts_as_a_white_one(model):
    hot, white = (np.where(np.arange(64).reshape(8, 8) == 27, v, CLEAN) for v in (65535, 16))
    assert (model.predict(hot) == model.predict(white)).all()


@pytest.mark.parametrize("factor", [1 / 16, 16])
def test_images_on_another_scale_get_a_warning(model, factor):
    with pytest.warns(UserWarning, match="another scale than training's, 0 to 16"):
        model.predict(CLEAN * factor)


def test_images_of_another_shape_are_refused(model):
    with pytest.raises(ValueError, match=r"the images are \(4, 16\)"):
        model.predict(CLEAN.reshape(-1, 4, 16))
    with pytest.raises(ValueError, match=r"image\[None\]"):
        model.predict(CLEAN[0])


def test_scikit_learns_checks():
    check_estimator(VBClassifier(refinement_steps=3), on_skip=None)


def test_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(
        FunctionTransformer(np.sqrt), VBClassifier(components=2, refinement="none")
    )
    search = GridSearchCV(pipeline, {"vbclassifier__dimensions": [1, 16]}, cv=2).fit(TRAIN, LABELS)
    assert search.best_params_ == {"vbclassifier__dimensions": 16}


def test_single_precision_gives_the_plain_loops_labels_on_usps(mirror):
    data = USPS().load({file.name: mirror / "usps" / file.name for file in USPS.remote_files})
    model = VBClassifier(dimensions=30, components=20, refinement="none")
    model.fit(grey(data.train.read()), data.train.labels)
    images = Impulse(0.4)(data.test.read()[:600], np.random.default_rng(0)).images[..., 0]
    reference = PlainLoop(model.parts_["prior"], 10, InferenceSettings()).predict(images)
    assert (model.predict(images) == reference).mean() >= 0.995
