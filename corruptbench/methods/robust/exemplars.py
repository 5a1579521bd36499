"""The prior: training images and warps of them, filed in cells of similar ones for search."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.ndimage import gaussian_filter1d
from sklearn.utils.extmath import randomized_svd

from corruptbench.images import Array, flatten
from corruptbench.methods.robust.channel import LEVELS, to_levels
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.leave_one_out import SAMPLE, Labelled, nearest_others, warps_help
from corruptbench.methods.robust.plane import from_bytes, random_warps, warp

MAX_WARPS = 16  # of each image
MAX_BYTES = 150_000_000  # of all exemplars; large training sets get fewer warps
CELL_SIZE = 48
LAW_NEIGHBOURS = 3


class Exemplars(NamedTuple):
    """Warps are kept as their six numbers. Exemplars are in order of cell, and cells of class."""

    images: Array  # as in `Labelled`
    sources: Array  # (exemplars,) rows of `images`
    warps: Array  # (exemplars, 2, 3)
    cell_starts: Array  # (cells + 1,)
    cell_labels: Array  # (cells,)
    law: Array  # (x, m): P(a clean pixel's level x | its level m in a near exemplar)


def fit_exemplars(
    train: Labelled, warped: bool, constants: Constants, rng: np.random.Generator
) -> Exemplars:
    images, labels, origins = train
    count = len(images)
    copies = np.clip(MAX_BYTES // images.size, 1, 1 + MAX_WARPS)
    if copies > 1 and not (warped and warps_help(train, constants)):
        copies = 1
    sources = np.tile(np.arange(count), copies)
    warps = random_warps(len(sources), constants.warp_stretch, 0, rng)
    warps[:count] = 0
    pixels = flatten(warp(images, sources, warps))

    probes = rng.permutation(count)[:SAMPLE]
    sample = from_bytes(pixels[probes])
    axes = principal_axes(sample, 32)
    cells, cell_labels = [], []
    for label in np.unique(labels):
        members = np.flatnonzero(labels[sources] == label)
        for cell in clusters(pixels[members] @ axes, len(members) // CELL_SIZE, rng):
            cells.append(members[cell])
            cell_labels.append(label)
    order = np.concatenate(cells)
    starts = np.cumsum([0, *map(len, cells)])
    nearest = nearest_others(
        pixels[probes], origins[probes], pixels, origins[sources], LAW_NEIGHBOURS
    )
    law = _pixel_law(sample, from_bytes(pixels[nearest]))
    return Exemplars(images, sources[order], warps[order], starts, np.array(cell_labels), law)


def principal_axes(sample: Array, count: int) -> Array:
    """(features, at most `count`)."""
    centred = sample - sample.mean(axis=0)
    axes = randomized_svd(centred, min(count, *sample.shape), n_iter=2, random_state=0)[2]
    return np.ascontiguousarray(axes.T)


def blocks(images: Array) -> list[Array]:
    """Pieces that fit the processor's cache."""
    return np.array_split(images, min(1 + images.size // 100_000, len(images)))


def clusters(points: Array, count: int, rng: np.random.Generator) -> list[Array]:
    """The members of at most `count` clusters, and at least one, after a few k-means steps."""
    centres = points[rng.permutation(len(points))[: max(count, 1)]]
    with warnings.catch_warnings(action="ignore"):  # of empty clusters, which are left out
        _, nearest = kmeans2(points, centres, iter=6, minit="matrix")
    return [np.flatnonzero(nearest == cluster) for cluster in np.unique(nearest)]


def _pixel_law(images: Array, neighbours: Array) -> Array:
    pairs = to_levels(images)[:, None].astype(int) * LEVELS + to_levels(neighbours)
    counts = np.bincount(pairs.ravel(), minlength=LEVELS**2).reshape(LEVELS, LEVELS)
    # Smoothing along m only keeps the spikes of x, such as a pure black background.
    counts = gaussian_filter1d(counts.astype(np.float32), 1, axis=1) + 0.1
    return counts / counts.sum(axis=0)
