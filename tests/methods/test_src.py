"""Sparse-representation classification, against a linear program."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from corruptbench.methods.baselines.nearest_neighbour import NearestNeighbour
from corruptbench.methods.baselines.src.basis_pursuit import basis_pursuit, dictionary_of, unit_rows
from corruptbench.methods.baselines.src.classifier import SparseRepresentation


def linear_program(atoms, image):
    """The w = (x, e) of least ‖w‖₁ with [A, I] w = y, as a difference of two non-negative parts."""
    extended = np.hstack([atoms.T, np.eye(len(image))])
    solved = linprog(
        np.ones(2 * extended.shape[1]), A_eq=np.hstack([extended, -extended]), b_eq=image
    )
    return np.subtract(*np.split(solved.x, 2))


def lit_and_damaged(rng, rate):
    """Four classes that each span three 12×12 images: examples, labels, clean and damaged."""
    spans, labels = rng.random((4, 3, 144)), np.arange(64) % 4
    images = np.einsum("nk,nkp->np", rng.random((64, 3)), spans[labels]) * 85
    images[0, :2] = 0, 255
    damaged = np.where(rng.random((24, 144)) < rate, 255 * rng.random((24, 144)), images[40:])
    return images[:40], labels, images[40:], damaged


@pytest.mark.parametrize(("count", "pixels"), [(12, 60), (60, 20)])
@pytest.mark.parametrize(
    ("kind", "settings", "excess"),
    [(np.float32, {}, 1e-2), (np.float64, {"tolerance": 2e-5, "most_steps": 50_000}, 5e-4)],
)
def test_the_solver_reaches_the_linear_programs_minimum(count, pixels, kind, settings, excess):
    rng = np.random.default_rng(0)
    atoms, images = unit_rows(rng.random((count, pixels))), 7 * rng.random((4, pixels))
    least = [np.abs(linear_program(atoms, image)).sum() for image in images]
    dictionary = dictionary_of(atoms.astype(kind))
    x, e, converged = basis_pursuit(dictionary, images.astype(kind), **settings)
    assert converged.all()
    assert_allclose(np.abs(x).sum(axis=1) + np.abs(images - x @ atoms).sum(axis=1), least, excess)
    assert_allclose(x @ atoms + e, images, atol=5 * excess)


def test_an_image_that_runs_out_of_steps_is_reported():
    rng = np.random.default_rng(0)
    dictionary, images = dictionary_of(unit_rows(rng.random((5, 30)))), rng.random((3, 30))
    images[1] = 0
    assert list(basis_pursuit(dictionary, images, most_steps=3).converged) == [False, True, False]


def test_the_label_is_the_class_with_the_least_residual_in_the_linear_program():
    rng = np.random.default_rng(0)
    known, labels, unknown = rng.random((30, 40)), np.arange(30) % 3, rng.random((20, 40))
    known[0, :2] = 0, 1
    atoms, expected = unit_rows(known), []
    for image in unknown:
        x, e = np.split(linear_program(atoms, image), [30])
        expected.append(
            np.argmin([np.linalg.norm(image - e - x * (labels == c) @ atoms) for c in range(3)])
        )
    assert list(SparseRepresentation().fit(known, labels).predict(unknown)) == expected


def test_sparse_errors_are_found_and_removed():
    known, labels, clean, damaged = lit_and_damaged(np.random.default_rng(0), 0.4)
    model = SparseRepresentation().fit(known, labels[:40])
    assert model.score(damaged, labels[40:]) == 1
    assert NearestNeighbour().fit(known, labels[:40]).score(damaged, labels[40:]) < 1
    repair = model.restore(damaged)
    assert np.abs(repair.images - clean).mean() < 1
    assert np.abs(repair.corruption - np.abs(damaged - clean) / 255).mean() < 0.005
