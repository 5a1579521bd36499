import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from corruptbench.methods.baselines.lda.fisherfaces import fit_fisherfaces
from corruptbench.methods.baselines.reconstruction.kernel_pca import (
    fit_kernel_pca,
    pre_images,
    robust_pre_images,
)
from corruptbench.methods.baselines.svm.support_vectors import fit_svm
from corruptbench.methods.baselines.svm.training import choose_settings
from corruptbench.methods.maths.ppca import fit_ppca
from corruptbench.methods.maths.temperature import fit_temperature

PIXELS, LABELS = load_digits(return_X_y=True)
PIXELS = PIXELS / 8 - 1


@pytest.mark.parametrize("classes", [2, 10])
def test_the_stored_svm_predicts_as_libsvm_does(classes):
    labels = LABELS[:400] % classes
    noisy = PIXELS[400:700] + np.random.default_rng(0).normal(size=(300, 64))
    expected = SVC(C=3, gamma=0.03).fit(PIXELS[:400], labels).predict(noisy)
    assert (fit_svm(PIXELS[:400], labels, 3, 0.03).predict(noisy) == expected).all()


def test_cross_validation_takes_a_narrow_kernel_only_where_it_is_needed():
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (400, 2))
    halves, squares = points[:, 0] > 0, np.floor(points * 2).sum(axis=1) % 2
    smooth, narrow = (choose_settings(points, y, 100.0, None, rng)[1] for y in (halves, squares))
    assert narrow > 2 * smooth


@pytest.mark.parametrize("dimensions", [5, 20])  # by ARPACK, and dense
def test_the_pre_image_is_a_fixed_point_of_the_brute_force_projection(dimensions):
    known, images, gamma = PIXELS[:150], PIXELS[150:160], 0.01

    def kernel(points):
        return np.exp(-gamma * cdist(points, known, "sqeuclidean"))

    centring = np.eye(150) - 1 / 150
    values, vectors = np.linalg.eigh(centring @ kernel(known) @ centring)
    axes = centring @ vectors[:, -dimensions:] / np.sqrt(values[-dimensions:])
    expansion = (kernel(images) - kernel(known).mean(axis=0)) @ axes @ axes.T + 1 / 150

    found = pre_images(fit_kernel_pca(known, dimensions, gamma), images)
    weights = expansion * kernel(found)
    assert_allclose(weights @ known / weights.sum(axis=1, keepdims=True), found, atol=5e-3)


def test_the_robust_pre_image_is_less_misled_by_outliers():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(220, 4)) @ rng.normal(size=(4, 100)) / 8
    space, clean = fit_kernel_pca(points[:200], 8, 0.02), points[200:]
    damaged = np.where(np.arange(100) < 20, 1.0, clean)
    plain, robust = (
        np.abs(f(space, damaged) - clean).mean() for f in (pre_images, robust_pre_images)
    )
    assert robust < plain / 3


def test_fisherfaces_distances_are_those_of_scikit_learns_discriminant():
    known, labels, images = PIXELS[:500], LABELS[:500], PIXELS[500:520]
    space = fit_ppca(known, 20)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(space.project(known), labels)
    table = cdist(*(theirs.transform(space.project(x)) for x in (images, known)), "sqeuclidean")
    expected = np.transpose([table[:, labels == label].min(axis=1) for label in range(10)])
    found = fit_fisherfaces(known, labels, space, 20).class_distances(images, 11)
    assert_allclose(found[:, :10], expected, rtol=1e-3)
    assert np.isinf(found[:, 10]).all()


@pytest.mark.parametrize("temperature", [0.0, 1e-3, 0.3, 1e3])
def test_probabilities_keep_libsvms_label_even_where_the_votes_go_round(temperature):
    labels = 2 * LABELS[:400]  # with absent classes between
    noise = np.random.default_rng(0).normal(size=(2000, 64))
    machine = fit_svm(PIXELS[:400], labels, 3, 0.01)._replace(temperature=temperature)
    assert (machine.margins(noise).max(axis=1) < 0).sum() > 20
    found = machine.probabilities(noise, 20)
    assert (
        found.argmax(axis=1) == SVC(C=3, gamma=0.01).fit(PIXELS[:400], labels).predict(noise)
    ).all()
    assert_allclose(found.sum(axis=1), 1)


def test_the_temperature_that_drew_the_labels_is_found():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 6))
    labels = (scores / 0.4 + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_temperature(scores, labels) == pytest.approx(0.4, rel=0.05)


def test_a_few_images_without_a_mistake_do_not_make_for_certainty():
    temperature = fit_temperature(np.tile([1.0, 0.0], (8, 1)), np.zeros(8, int))
    assert 1 / (1 + np.exp(-1 / temperature)) == pytest.approx(0.9, abs=1e-3)
