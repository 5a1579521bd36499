"""A discriminative classifier for clean images: kernel ridge regression on edge features."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve

from corruptbench.images import Array, flatten
from corruptbench.methods.maths.distances import gaussian_kernel
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.edges import Edges
from corruptbench.methods.robust.exemplars import blocks, principal_axes
from corruptbench.methods.robust.leave_one_out import Labelled, edges_help, warps_help
from corruptbench.methods.robust.plane import from_bytes, random_warps, unit, warp

MAX_WARPED = 30_000
GAMMA = 0.7  # stored recognisers depend on it
CHUNK = 2048


class Recognition(NamedTuple):
    scores: Array  # (n, classes): near 1 for the image's class and 0 for the others
    similarities: Array  # (n, centres) cosines


class Recogniser(NamedTuple):
    sees_edges: bool  # or pixels
    mean: Array  # (features,)
    projection: Array  # (features, dimensions)
    centres: Array  # (centres, dimensions)
    coefficients: Array  # (centres, classes)
    edges: Edges = Edges()

    def __call__(self, images: Array, intact: Array | None = None) -> Recognition:
        centred = _features(images, self.edges if self.sees_edges else None, intact) - self.mean
        similarities = (_onto_sphere(centred @ self.projection) @ self.centres.T).astype(np.float32)
        return Recognition(_kernel(similarities) @ self.coefficients, similarities)

    def in_double_precision(self) -> Self:
        """So that the other images of a batch do not change how a product is rounded."""
        return self._replace(
            projection=self.projection.astype(float),
            centres=self.centres.astype(float),
            coefficients=self.coefficients.astype(float),
        )

    def centre_labels(self) -> Array:
        """The class that each centre is recognised as."""
        return (_kernel(self.centres @ self.centres.T) @ self.coefficients).argmax(axis=1)


def fit_recogniser(
    train: Labelled,
    edges: Edges | None,
    warped: bool,
    constants: Constants,
    rng: np.random.Generator,
) -> Recogniser:
    """Minimise ‖Kα − one-hot labels‖² + λ αᵀK₀α, with kernels on a sample of the images."""
    images, labels, _ = train
    count, extra = len(images), 0
    edges = edges if edges and edges_help(train, edges) else None
    if warped and warps_help(train, constants):
        extra = min(constants.copies * count, MAX_WARPED)
    sources = np.resize(rng.permutation(count), count + extra)
    warps = random_warps(len(sources), constants.warp_stretch, constants.warp_turn, rng)
    warps[:count] = 0
    drawn, labels = warp(images, sources, warps), labels[sources]
    features = np.concatenate([_features(from_bytes(block), edges) for block in blocks(drawn)])
    mean = features.mean(axis=0)
    features -= mean
    projection = _whitening(features, labels, constants.dimensions, rng)
    points = _onto_sphere(features @ projection).astype(float)

    # Images of every class in turn, so that a rare class has centres too.
    turn = np.empty(len(labels), int)
    for label in np.unique(labels):
        turn[labels == label] = rng.permutation((labels == label).sum())
    chosen = np.argsort(turn, kind="stable")[: constants.centres]
    centres = points[chosen]
    system = constants.ridge * gaussian_kernel(centres, centres, GAMMA) + 1e-5 * np.eye(
        len(centres)
    )
    targets = np.zeros((len(centres), labels.max() + 1))
    for start in range(0, len(points), CHUNK):
        kernel = gaussian_kernel(points[start : start + CHUNK], centres, GAMMA)
        system += kernel.T @ kernel
        targets += kernel.T @ (labels[start : start + CHUNK, None] == np.arange(labels.max() + 1))
    coefficients = solve(system, targets, assume_a="pos")

    centres, coefficients = centres.astype(np.float32), coefficients.astype(np.float32)
    learned = mean, projection, centres, coefficients
    return Recogniser(edges is not None, *learned, edges or Edges())


def _kernel(similarities: Array) -> Array:
    return np.exp(2 * GAMMA * (similarities - 1))


def _features(images: Array, edges: Edges | None, intact: Array | None = None) -> Array:
    return edges(images, intact) if edges else flatten(images)


def _whitening(centred: Array, labels: Array, dimensions: int, rng: np.random.Generator) -> Array:
    """Leading principal axes, shrunk where classes vary within; the result has unit mean square."""
    sample = centred[rng.permutation(len(centred))[: 2 * CHUNK]]
    axes = principal_axes(sample, dimensions)
    within = centred @ axes
    for label in np.unique(labels):
        within[labels == label] -= within[labels == label].mean(axis=0)
    variances, turn = np.linalg.eigh(within.T @ within / len(within))
    projection = axes @ turn / np.sqrt(variances + variances.mean() + 1e-8)
    return projection / np.sqrt(((sample @ projection) ** 2).sum(axis=1).mean() + 1e-12)


def _onto_sphere(points: Array) -> Array:
    """Unit vectors. One more coordinate keeps a trace of the length, which few features need."""
    return unit(np.concatenate([points, np.full_like(points[..., :1], 0.3)], axis=-1))
