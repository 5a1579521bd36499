"""A discriminative classifier for clean images: kernel ridge regression on edge features."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve

from corruptbench.images import Array, flatten
from corruptbench.methods.maths.distances import gaussian_kernel
from corruptbench.methods.maths.folds import numbered
from corruptbench.methods.robust.plane import (
    blur,
    from_bytes,
    is_picture,
    pool,
    random_warps,
    to_bytes,
    unit,
    warp,
)

DIRECTIONS = np.arange(8) * np.pi / 4
GRID = 8
DIMENSIONS = 224
CENTRES = 1600
MAX_WARPED = 30_000  # warps are added, one an image at most, until the sample is this large
GAMMA, RIDGE = 0.7, 0.03
CHUNK = 2048


class Recogniser(NamedTuple):
    edges: bool  # whether the features are edges or pixels
    mean: Array  # (features,)
    projection: Array  # (features, dimensions)
    centres: Array  # (centres, dimensions)
    coefficients: Array  # (centres, classes)
    # Of a clean image to the nearest centre that is not itself. Older files lack it.
    usual_similarity: float = 0.8

    def similarities(self, images: Array) -> Array:
        """The cosine between each image and each centre."""
        centred = _features(images, self.edges) - self.mean
        points = _onto_sphere(centred[:, None] @ self.projection)
        return (points @ self.centres.T)[:, 0]

    def scores(self, similarities: Array) -> Array:
        """Near 1 for the image's class and 0 for the others."""
        return (_kernel(similarities)[:, None] @ self.coefficients)[:, 0]

    def centre_labels(self) -> Array:
        """The class that each centre is recognised as."""
        return (_kernel(self.centres @ self.centres.T) @ self.coefficients).argmax(axis=1)


def fit_recogniser(
    images: Array,
    labels: Array,
    edges: bool,
    warped: bool,
    rng: np.random.Generator,
    origins: Array | None = None,
) -> Recogniser:
    """Minimise ‖Kα − one-hot labels‖² + λ αᵀK₀α, with kernels on a sample of the images."""
    count, picture = len(images), is_picture(images.shape)
    extra = np.clip(MAX_WARPED - count, 0, count) if warped and picture else 0
    sources = np.resize(rng.permutation(count), count + extra)
    warps = random_warps(len(sources), rng)
    warps[:count] = 0
    drawn, labels = warp(to_bytes(images), sources, warps), labels[sources]
    edges = edges and picture
    chunks = np.array_split(drawn, 1 + drawn.size // 100_000)
    features = np.concatenate([_features(from_bytes(c), edges) for c in chunks if len(c)])
    mean = features.mean(axis=0)
    features -= mean
    projection = _whitening(features, labels)
    points = _onto_sphere(features @ projection).astype(float)

    # The first images of every class, in turn, so that a rare class has centres too.
    turn = np.empty(len(labels), int)
    for label in np.unique(labels):
        turn[labels == label] = np.arange((labels == label).sum())
    chosen = np.argsort(turn, kind="stable")[:CENTRES]
    centres = points[chosen]
    system = RIDGE * gaussian_kernel(centres, centres, GAMMA) + 1e-5 * np.eye(len(centres))
    targets = np.zeros((len(centres), labels.max() + 1))
    for start in range(0, len(points), CHUNK):
        kernel = gaussian_kernel(points[start : start + CHUNK], centres, GAMMA)
        system += kernel.T @ kernel
        targets += kernel.T @ (labels[start : start + CHUNK, None] == np.arange(labels.max() + 1))
    coefficients = solve(system, targets, assume_a="pos")

    origins, probes = numbered(origins, count)[sources], slice(min(count, CHUNK))
    others = origins[probes, None] != origins[chosen]
    usual = np.median((points[probes] @ centres.T).max(axis=1, where=others, initial=0))
    centres, coefficients = centres.astype(np.float32), coefficients.astype(np.float32)
    return Recogniser(edges, mean, projection, centres, coefficients, float(usual))


def edge_features(images: Array) -> Array:
    """The strength of edges in eight directions on a coarse grid, whatever the contrast."""
    count, height, width = images.shape
    down, across = np.gradient(blur(images, 0.6), axis=(1, 2))
    slopes = np.stack([flatten(down), flatten(across)], axis=1)
    compass = np.stack([np.sin(DIRECTIONS), np.cos(DIRECTIONS)], axis=1).astype(np.float32)
    along = np.maximum(compass @ slopes - np.linalg.norm(slopes, axis=1, keepdims=True) / 2, 0)
    pooled = pool(along.reshape(count, -1, height, width), GRID)
    # A bare square root would blow up the faint noise that a repair leaves on a flat background.
    floor = 0.02 * pooled.max(axis=(1, 2, 3), keepdims=True)
    roots = np.sqrt(pooled + floor) - np.sqrt(floor)
    energy = (roots**2).sum(axis=1, keepdims=True)
    roots /= np.sqrt(energy + 0.3 * energy.mean(axis=(2, 3), keepdims=True) + 1e-9)
    return unit(roots.reshape(count, -1))


def _kernel(similarities: Array) -> Array:
    return np.exp(2 * GAMMA * (similarities - 1))


def _features(images: Array, edges: bool) -> Array:
    return edge_features(images) if edges else flatten(images)


def _whitening(centred: Array, labels: Array) -> Array:
    """Leading principal axes, shrunk where classes vary within; the result has unit mean square."""
    sample = centred[: 4 * CHUNK]
    axes = np.linalg.eigh(sample.T @ sample)[1][:, -DIMENSIONS:]
    within = centred @ axes
    for label in np.unique(labels):
        within[labels == label] -= within[labels == label].mean(axis=0)
    variances, turn = np.linalg.eigh(within.T @ within / len(within))
    projection = axes @ turn / np.sqrt(variances + variances.mean() + 1e-8)
    return projection / np.sqrt(((sample @ projection) ** 2).sum(axis=1).mean() + 1e-12)


def _onto_sphere(points: Array) -> Array:
    """Unit vectors. One more coordinate keeps a trace of the length, which few features need."""
    return unit(np.concatenate([points, np.full_like(points[..., :1], 0.3)], axis=-1))
