"""Naive Bayes, nearest neighbour and the median filter, against scikit-learn and brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from corruptbench.corruptions.noise import Impulse
from corruptbench.methods.baselines.naive_bayes import NaiveBayes
from corruptbench.methods.baselines.nearest_neighbour import NearestNeighbour
from corruptbench.methods.baselines.svm.classifiers import SVM
from corruptbench.methods.baselines.svm.median import MedianThenSVM, filtered

PIXELS, LABELS = load_digits(return_X_y=True)


@pytest.mark.parametrize("smoothing", [1e-9, 0.1])
def test_naive_bayes_agrees_with_scikit_learn(smoothing):
    found, expected = (
        model.fit(PIXELS[::2], LABELS[::2]).predict_proba(PIXELS[1::2])
        for model in (NaiveBayes(smoothing=smoothing), GaussianNB(var_smoothing=smoothing))
    )
    assert_allclose(found, expected, atol=1e-6)


def test_cross_validated_smoothing_beats_almost_none():
    chosen, plain = (
        NaiveBayes(smoothing=smoothing)
        .fit(PIXELS[::2], LABELS[::2])
        .score(PIXELS[1::2], LABELS[1::2])
        for smoothing in ("auto", 1e-9)
    )
    assert chosen > plain + 0.05


@pytest.mark.parametrize("metric", ["euclidean", "l1"])
def test_nearest_neighbour_agrees_with_scikit_learn(metric):
    rng = np.random.default_rng(0)
    known, labels, unknown = rng.random((200, 30)), rng.integers(9, size=200), rng.random((300, 30))
    found = NearestNeighbour(metric=metric).fit(known, labels).predict(unknown)
    expected = KNeighborsClassifier(1, metric=metric).fit(known, labels).predict(unknown)
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("radius", [1, 2])
def test_the_filter_is_each_images_own_median(radius):
    images = np.random.default_rng(0).random((3, 6, 7))
    padded = np.pad(images, [(0, 0), (radius, radius), (radius, radius)], mode="symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, [2 * radius + 1] * 2, axis=(1, 2))
    assert np.array_equal(filtered(images, radius), np.median(windows, axis=(3, 4)))


def test_the_filter_rescues_an_svm_from_impulses():
    images = np.kron(PIXELS[:700].reshape(-1, 8, 8) / 8 - 1, np.ones((3, 3)))
    noisy = Impulse(0.4)(images[400:], np.random.default_rng(0)).images
    with_filter, without = (
        kind(penalty=10, gamma=0.01).fit(images[:400], LABELS[:400]).score(noisy, LABELS[400:700])
        for kind in (MedianThenSVM, SVM)
    )
    assert with_filter > without + 0.2


def test_the_svm_trains_on_filtered_images_where_unfiltered_ones_mislead():
    # Lone dots tell the classes apart best, but the filter erases them and leaves a faint tint.
    labels = np.arange(60) % 2
    images = np.random.default_rng(0).normal(0.1 * labels[:, None, None], 0.02, (60, 9, 9))
    images[labels == 1, 1::3, 1::3] = 1
    model = MedianThenSVM().fit(images, labels)
    assert model.parts_["median-svm"].trained_on_filtered
    assert model.score(images, labels) == 1


@pytest.mark.parametrize("kind", [NaiveBayes, NearestNeighbour, MedianThenSVM])
def test_one_image_a_class_is_enough(kind):
    images = PIXELS[:3].reshape(-1, 8, 8)
    assert list(kind().fit(images, list("abc")).predict(images)) == list("abc")


@pytest.mark.parametrize("kind", [SVM, MedianThenSVM])
def test_the_svm_is_right_about_as_often_as_it_says(kind):
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(PIXELS))
    images, labels = rng.normal(PIXELS[rows], 6).reshape(-1, 8, 8), LABELS[rows]
    found = kind(penalty=10).fit(images[:600], labels[:600]).predict_proba(images[600:])
    confidence, right = found.max(axis=1), found.argmax(axis=1) == labels[600:]
    sure = confidence > np.median(confidence)
    assert right[sure].mean() > right[~sure].mean() + 0.2
    for half in (sure, ~sure):
        assert confidence[half].mean() == pytest.approx(right[half].mean(), abs=0.08)
