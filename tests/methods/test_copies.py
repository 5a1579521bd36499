"""No setting is chosen by testing on a copy of an image that was trained on."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from corruptbench.methods import METHODS
from corruptbench.methods.baselines.reconstruction import parts as reconstruction
from corruptbench.methods.maths.folds import stratified_folds
from corruptbench.methods.part import fit_part
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.parts import ExemplarsPart
from corruptbench.methods.training_set import TrainingSet
from corruptbench.methods.variational.mixture import Mixture, choose_components
from corruptbench.methods.variational.refinement import RefinementProblem, objective
from corruptbench.settings import load_kind

DIGITS = load_digits(n_class=3)
ORIGINS = np.tile(np.arange(33), 3)
NOISE = np.random.default_rng(0).normal(0, 0.01, (99, 8, 8))
TRAIN = TrainingSet(
    DIGITS.images[ORIGINS] / 8 - 1 + NOISE,
    DIGITS.target[ORIGINS],
    np.arange(3),
    np.zeros(99, int),
    ORIGINS,
)


@given(st.lists(st.integers(0, 20), min_size=1, max_size=60), st.integers(2, 8))
def test_an_origin_is_in_one_fold_and_its_class_is_still_trained_on(origins, count):
    origins = np.array(origins)
    labels = origins % 3
    for held_out in stratified_folds(labels, count, origins):
        assert held_out.any() and not set(origins[held_out]) & set(origins[~held_out])
        assert set(labels[~held_out]) == set(labels)


@given(st.permutations(range(20)))
def test_folds_without_copies_ignore_how_origins_are_numbered(origins):
    labels = np.arange(20) % 3
    named, plain = (stratified_folds(labels, 4, given) for given in (np.array(origins), None))
    np.testing.assert_array_equal(named, plain)


@pytest.mark.parametrize(
    "kind", ["svm", "median-svm", "naive-bayes", "gp", "gmm", "lda", "slda", "rkpca-lda"]
)
def test_a_method_makes_its_folds_from_the_origins(kind, monkeypatch):
    method, seen = load_kind(METHODS, kind)(), []

    def watched(labels, count, origins):
        seen.append(origins)
        assert len(set(zip(origins, labels, strict=True))) == len(set(origins))
        return stratified_folds(labels, count, origins)[:1]

    for name, module in list(sys.modules.items()):
        if name.startswith("corruptbench.") and hasattr(module, "stratified_folds"):
            monkeypatch.setattr(module, "stratified_folds", watched)
    for part in method.parts().values():
        fit_part(TRAIN, part, 0)
    assert seen and all(set(np.unique(o, return_counts=True)[1]) == {3} for o in seen)


def test_copies_do_not_make_one_blob_look_like_many():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(33, 8))[ORIGINS] + NOISE[:, 0]
    assert choose_components(points, rng, ORIGINS) <= 2


@pytest.mark.parametrize("width", ["per-class", "shared"])
def test_copies_do_not_narrow_the_kernels(width):
    method = load_kind(METHODS, "gmm")(density="kernel", kernel_width=width, refinement="none")
    (part,) = method.parts().values()
    copied, alone, leaking = (
        fit_part(train, part, 0)[0][0].mixture.variances.mean()
        for train in (TRAIN, TRAIN.take(slice(33)), replace(TRAIN, origins=None))
    )
    assert copied == pytest.approx(alone, rel=0.1) and leaking < alone / 100


def test_leave_one_out_refinement_leaves_the_copies_out_too():
    points, labels = np.random.default_rng(0).normal(size=(6, 2)), np.arange(6) // 3

    def value(rows, origins):
        mixture = Mixture(np.full(len(rows), -np.log(len(rows))), points[rows], np.ones(len(rows)))
        problem = RefinementProblem(
            mixture, labels[rows], points[rows], labels[rows], 1.0, True, origins
        )
        return objective(problem, mixture.means)[0]

    twice = np.repeat(np.arange(6), 2)
    assert value(twice, twice) == pytest.approx(2 * value(np.arange(6), None))


def test_kernel_pca_reconstructs_only_images_that_it_has_not_seen(monkeypatch):
    gaps = []

    def watched(space, held_out):
        gaps.append(np.linalg.norm(held_out[:, None] - space.points, axis=2).min())
        return held_out

    monkeypatch.setattr(reconstruction, "pre_images", watched)
    fit_part(TRAIN, reconstruction.KernelPCAPart(4, "auto", per_group=False), 0)
    assert min(gaps) > 1


def test_robust_does_not_learn_that_an_exemplar_is_exact():
    def sharpness(origins):
        law = fit_part(replace(TRAIN, origins=origins), ExemplarsPart(False, Constants()), 0).law
        return law.max(axis=0).mean()

    assert sharpness(ORIGINS) < 0.9 * sharpness(None)
