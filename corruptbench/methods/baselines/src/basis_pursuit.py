"""Basis pursuit with an identity block for errors, by ADMM on a whole batch of images."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array

# These three set how fast the solver converges, and not what it converges to.
_PIXEL_THRESHOLD = 0.1  # 1/ρ, for an image whose mean absolute value is 1
_ATOM_THRESHOLD = 0.0185  # 1/κρ, over √pixels, since coefficients grow with the image's length
_RELAXATION = 1.8

_TOLERANCE = 3e-4
_MOST_STEPS = 3000


class Dictionary(NamedTuple):
    """Atoms of unit length, as the thin SVD A = left · diag(values) · right. Rows are atoms."""

    left: Array
    values: Array
    right: Array


class SparseCode(NamedTuple):
    coefficients: Array  # x, (n, atoms)
    errors: Array  # e, (n, pixels)
    converged: Array  # (n,)


def unit_rows(values: Array) -> Array:
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    return values / np.where(lengths > 0, lengths, 1)


def dictionary_of(atoms: Array) -> Dictionary:
    return Dictionary(*np.linalg.svd(atoms, full_matrices=False))


def basis_pursuit(
    dictionary: Dictionary,
    images: Array,
    tolerance: float = _TOLERANCE,
    most_steps: int = _MOST_STEPS,
) -> SparseCode:
    """For each row y of `images`, minimise ‖x‖₁ + ‖e‖₁ subject to y = xA + e.

    ADMM on ‖z‖₁ + ‖e‖₁ with xA + e = y (penalty ρ) and x = z (penalty κρ), in Douglas-Rachford
    form: the state is s = e + u and w = z + v, where u and v are the scaled multipliers. Clipping
    the state gives u and v, and what is clipped off is e and z. An image is done when the root mean
    square gap in the constraints is below `tolerance` times its mean absolute value.
    """
    sizes = np.abs(images).mean(axis=1, keepdims=True)
    y = images / np.where(sizes > 0, sizes, 1)
    atom_threshold = _ATOM_THRESHOLD * y.shape[1] ** 0.5
    kappa = _PIXEL_THRESHOLD / atom_threshold
    s, w = np.zeros_like(y), np.zeros((len(y), len(dictionary.left)), y.dtype)
    coefficients, errors, active = w.copy(), s.copy(), np.arange(len(y))
    for _ in range(most_steps):
        u = s.clip(-_PIXEL_THRESHOLD, _PIXEL_THRESHOLD)
        v = w.clip(-atom_threshold, atom_threshold)
        e, z = s - u, w - v
        coefficients[active], errors[active] = z, e
        mended = y - e
        x, fitted = _ridge(dictionary, mended + u, z - v, kappa)
        pixel_gap, atom_gap = mended - fitted, x - z
        s += _RELAXATION * pixel_gap
        w += _RELAXATION * atom_gap
        moving = _squares(pixel_gap) + kappa * _squares(atom_gap) > tolerance**2 * y.shape[1]
        if not moving.all():
            active, y, s, w = active[moving], y[moving], s[moving], w[moving]
        if not len(active):
            break
    converged = ~np.isin(np.arange(len(images)), active)
    return SparseCode(coefficients * sizes, errors * sizes, converged)


def _ridge(
    dictionary: Dictionary, targets: Array, centres: Array, kappa: float
) -> tuple[Array, Array]:
    """The x that minimises ‖xA − target‖² + κ‖x − centre‖², and its xA."""
    left, values, right = dictionary
    along = centres @ left
    step = (targets @ right.T - along * values) * (values / (values**2 + kappa))
    return centres + step @ left.T, ((along + step) * values) @ right


def _squares(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)
