"""The prior: training images and warps of them, filed in cells of similar ones for search."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from sklearn.utils.extmath import randomized_svd

from corruptbench.images import Array, flatten
from corruptbench.methods.maths.distances import squared_distances
from corruptbench.methods.robust.channel import LEVELS, to_levels
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.plane import from_bytes, is_picture, random_warps, warp

MAX_WARPS = 16  # of each image
MAX_BYTES = 150_000_000  # of all exemplars; large training sets get fewer warps
CELL_SIZE = 48
SAMPLE = 500  # training images that are matched against the others
LAW_NEIGHBOURS = 3


class Labelled(NamedTuple):
    images: Array  # bytes, (n, height, width) or (n, channels, height, width)
    labels: Array
    origins: Array  # images of one origin are copies of one picture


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
    nearest = _nearest_others(pixels[probes], origins[probes], pixels, origins[sources])
    law = _pixel_law(sample, from_bytes(pixels[nearest]))
    return Exemplars(images, sources[order], warps[order], starts, np.array(cell_labels), law)


def warps_help(train: Labelled, constants: Constants) -> bool:
    """False where warped neighbours are clearly worse guides to the class, as on aligned faces."""
    images, labels, origins = train
    if not is_picture(images.shape):
        return False
    rng = np.random.default_rng(0)  # every part gets the same answer
    taken = rng.permutation(len(images))[: 4 * SAMPLE]
    sources, probes = np.tile(taken, 1 + MAX_WARPS // 2), np.arange(min(len(taken), SAMPLE))
    warps = random_warps(len(sources), constants.warp_stretch, 0, rng)
    warps[: len(taken)] = 0
    pixels = flatten(warp(images, sources, warps))
    labels, origins, wrong = labels[sources], origins[sources], []
    for rows in (slice(len(taken), None), slice(len(taken))):
        nearest = _nearest_others(pixels[probes], origins[probes], pixels[rows], origins[rows])
        wrong.append(labels[rows][nearest[:, 0]] != labels[probes])
    return not clearly_worse(*wrong)


def principal_axes(sample: Array, count: int) -> Array:
    """(features, at most `count`)."""
    centred = sample - sample.mean(axis=0)
    axes = randomized_svd(centred, min(count, *sample.shape), n_iter=2, random_state=0)[2]
    return np.ascontiguousarray(axes.T)


def blocks(images: Array) -> list[Array]:
    """Pieces that fit the processor's cache."""
    return np.array_split(images, min(1 + images.size // 100_000, len(images)))


def clearly_worse(wrong: Array, rival_wrong: Array) -> bool:
    """McNemar's test on two lists of errors, one-sided at two deviations."""
    lost, won = (wrong & ~rival_wrong).sum(), (rival_wrong & ~wrong).sum()
    return bool(lost - won > 2 * np.sqrt(lost + won))


def clusters(points: Array, count: int, rng: np.random.Generator) -> list[Array]:
    """The members of at most `count` clusters, and at least one, after a few k-means steps.

    SciPy's and scikit-learn's k-means now and then end elsewhere, which would change a model.
    """
    centres = points[rng.permutation(len(points))[: max(count, 1)]]
    for _ in range(6):
        nearest = squared_distances(points, centres).argmin(axis=1)
        order = np.argsort(nearest, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(nearest[order])) + 1)
        centres = np.stack([points[cluster].mean(axis=0) for cluster in members])
    return members


def _nearest_others(probes: Array, probe_origins: Array, pixels: Array, origins: Array) -> Array:
    """For each probe, the nearest exemplars of another origin, nearest first."""
    points = from_bytes(probes)
    distances = np.empty((len(probes), len(pixels)), np.float32)
    for start in range(0, len(pixels), 4096):
        rows = slice(start, start + 4096)
        distances[:, rows] = squared_distances(points, from_bytes(pixels[rows]))
        distances[:, rows][probe_origins[:, None] == origins[rows]] = np.inf
    ranks = np.arange(min(LAW_NEIGHBOURS, len(pixels) - 1))
    return np.stack([np.argpartition(row, ranks)[ranks] for row in distances])


def _pixel_law(images: Array, neighbours: Array) -> Array:
    pairs = to_levels(images)[:, None].astype(int) * LEVELS + to_levels(neighbours)
    counts = np.bincount(pairs.ravel(), minlength=LEVELS**2).reshape(LEVELS, LEVELS)
    # Smoothing along m only keeps the spikes of x, such as a pure black background.
    counts = gaussian_filter1d(counts.astype(np.float32), 1, axis=1) + 0.1
    return counts / counts.sum(axis=0)
