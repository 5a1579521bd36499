"""One variational step within one eigenspace, with no pixels × pixels matrix.

With Θ⁻¹ = diag(noise), c = y − v, and a component (μ, σ²) of the eigenspace (U, r²):

    β = σ² − r²     w = 1 / (r² + noise)     G = UᵀWU     h = UᵀWc     t = h − Gμ
    z = μ + β (I + βG)⁻¹ t                   S = Σ + Θ⁻¹  e = y − m
    S⁻¹e = W (c − Uz)                        log|S| = −Σ log w + log|I + βG|

β may be zero or negative, so the B⁻¹ of the paper's eq. 16 is never formed; I + βG is positive
definite all the same. A-5 and A-6 are misprinted: they need (Σ + Θ⁻¹)⁻¹, as A-4 has.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from corruptbench.images import Array
from corruptbench.methods.variational import lanes
from corruptbench.methods.variational.prior import LocalPrior


class PackedPrior(NamedTuple):
    """A local prior laid out for inference."""

    centre: Array
    basis: Array
    residue: float
    means: Array
    betas: Array
    outer: Array  # (pixels, M(M+1)/2): uuᵀ for each row u of U, so a batch's G is one product
    multiplicity: Array  # how often each stored entry stands in a symmetric matrix

    @classmethod
    def of(cls, local: LocalPrior, dtype: Any) -> Self:
        centre, basis, residue = local.space
        basis = basis.astype(dtype)
        i, j = np.tril_indices(basis.shape[1])
        outer = np.empty((len(basis), len(i)), dtype)
        for pixel, row in enumerate(basis):
            np.multiply(row[i], row[j], out=outer[pixel])
        means, betas = local.mixture.means, local.mixture.variances - residue
        arrays = (means, betas, outer, np.where(i == j, 1, 2))
        return cls(centre.astype(dtype), basis, residue, *(np.asarray(a, dtype) for a in arrays))


class ComponentPosteriors(NamedTuple):
    """Q(x | component) for some pairs of an image and a component."""

    mahalanobis: Array  # eᵀS⁻¹e, (pairs,)
    log_determinant: Array  # log|S|, (pairs,)
    coordinates: Array  # z, (pairs, M)
    grams: Array  # G packed, (images, M(M+1)/2); or (images, 1) where G is a multiple of I


def fit_components(
    space: PackedPrior, images: Array, noise: Array, rows: Array, chosen: Array
) -> ComponentPosteriors:
    """Step 1 (A-4 to A-6) for the pairs of images[rows] and the components `chosen`.

    eᵀS⁻¹e = cᵀWc − μᵀh − zᵀt. `noise` is (images, pixels), or (images, 1) if it is the same at
    every pixel, as it is at the start; then G = wI and nothing needs solving.
    """
    centred, weights = images - space.centre, 1 / (space.residue + noise)
    weighted = weights * centred
    means, betas, projected = space.means[chosen], space.betas[chosen], weighted @ space.basis
    projected = projected[rows]
    log_determinant = -images.shape[1] * np.log(weights).mean(axis=1)[rows]
    if noise.shape[1] == 1:
        grams = weights
        targets, growth = projected - grams[rows] * means, 1 + betas * grams[rows, 0]
        coordinates = means + (betas / growth)[:, None] * targets
        log_determinant += means.shape[1] * np.log(growth)
    else:
        grams = weights @ space.outer
        targets = projected - lanes.multiply(grams, rows, means)
        solutions, pivots = lanes.solve(grams, rows, betas, targets)
        coordinates = means + betas[:, None] * solutions
        log_determinant -= 2 * np.log(pivots).sum(axis=1)
    mahalanobis = _dots(weighted, centred)[rows] - _dots(means, projected)
    return ComponentPosteriors(
        mahalanobis - _dots(coordinates, targets), log_determinant, coordinates, grams
    )


class Moments(NamedTuple):
    """Sums over components, each weighted by its p̃. Both are (images, pixels)."""

    deviation: Array  # Σ p̃ ⟨y − x⟩
    squared_deviation: Array  # Σ p̃ ⟨(y − x)²⟩


def deviation_moments(
    space: PackedPrior,
    images: Array,
    noise: Array,
    grams: Array,
    rows: Array,
    chosen: Array,
    coordinates: Array,
    responsibilities: Array,
) -> Moments:
    """A-7 and A-8, of which step 2 needs only the diagonal. With g = noise · w:

    ⟨y − x⟩ = g (c − Uz)        diag Σ̃ = r² g + g² diag(U β(I + βG)⁻¹ Uᵀ)

    The components' β(I + βG)⁻¹ are summed to one M × M matrix an image, before U expands it.
    """
    starts = np.searchsorted(rows, np.arange(len(images) + 1))
    summing = csr_array(
        (responsibilities, np.arange(len(rows)), starts), shape=(len(images), len(rows))
    )
    mass = (summing @ np.ones_like(responsibilities))[:, None]
    mean = summing @ coordinates / mass
    betas, size = space.betas[chosen], mean.shape[1]

    apart = (coordinates - mean[rows]) @ space.basis.T
    spread = summing @ np.square(apart, out=apart)
    if noise.shape[1] == 1:
        variance = summing @ (betas / (1 + betas * grams[rows, 0]))
        spread += variance[:, None] * _dots(space.basis, space.basis)
    else:
        covariance = np.zeros_like(grams)
        lanes.add_inverses(grams, rows, betas, responsibilities * betas, size, covariance)
        covariance *= space.multiplicity
        spread += covariance @ space.outer.T

    gain = noise / (space.residue + noise)
    deviation = gain * (images - space.centre - mean @ space.basis.T)
    squared = mass * (deviation**2 + space.residue * gain) + gain**2 * spread
    return Moments(mass * deviation, squared)


def _dots(a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->i", a, b)
