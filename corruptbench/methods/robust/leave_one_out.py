"""What suits a training set, judged by whether each image's nearest other has its label."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.maths.distances import squared_distances
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.edges import Edges
from corruptbench.methods.robust.plane import from_bytes, is_picture, random_warps, to_bytes, warp

SAMPLE = 500  # training images that are matched against the others
_WARPS = 8


class Labelled(NamedTuple):
    images: Array  # bytes, (n, height, width) or (n, channels, height, width)
    labels: Array
    origins: Array  # images of one origin are copies of one picture


def warps_help(train: Labelled, constants: Constants) -> bool:
    """False where warped neighbours are clearly worse guides to the class, as on aligned faces."""
    if not is_picture(train.images.shape):
        return False
    rng = np.random.default_rng(0)  # every part gets the same answer
    taken = rng.permutation(len(train.images))[: 4 * SAMPLE]
    sources = np.tile(taken, 1 + _WARPS)
    warps = random_warps(len(sources), constants.warp_stretch, 0, rng)
    warps[: len(taken)] = 0
    drawn = Labelled(warp(train.images, sources, warps), *(a[sources] for a in train[1:]))
    plain, warped = _take(drawn, slice(len(taken))), _take(drawn, slice(len(taken), None))
    return not _clearly_worse(_errors(plain, warped), _errors(plain, plain))


def edges_help(train: Labelled, edges: Edges) -> bool:
    """False where edges are clearly worse guides than pixels, as when classes differ in tone."""
    plain = _take(train, np.random.default_rng(0).permutation(len(train.images))[:SAMPLE])
    features = edges(from_bytes(plain.images))
    seen = plain._replace(images=to_bytes(features / (np.abs(features).max() + 1e-9)))
    return not _clearly_worse(_errors(seen, seen), _errors(plain, plain))


def nearest_others(
    probes: Array, probe_origins: Array, pixels: Array, origins: Array, count: int
) -> Array:
    """For each probe, the nearest rows of `pixels` of another origin, nearest first."""
    points = from_bytes(probes)
    distances = np.empty((len(probes), len(pixels)), np.float32)
    for start in range(0, len(pixels), 4096):
        rows = slice(start, start + 4096)
        distances[:, rows] = squared_distances(points, from_bytes(pixels[rows]))
        distances[:, rows][probe_origins[:, None] == origins[rows]] = np.inf
    ranks = np.arange(min(count, len(pixels) - 1))
    return np.stack([np.argpartition(row, ranks)[ranks] for row in distances])


def _take(train: Labelled, rows: Array | slice) -> Labelled:
    return Labelled._make(field[rows] for field in train)


def _errors(images: Labelled, gallery: Labelled) -> Array:
    pixels, labels, origins = _take(images, slice(SAMPLE))
    nearest = nearest_others(flatten(pixels), origins, flatten(gallery.images), gallery.origins, 1)
    return gallery.labels[nearest[:, 0]] != labels


def _clearly_worse(wrong: Array, rival_wrong: Array) -> bool:
    """McNemar's test on two lists of errors, one-sided at two deviations."""
    lost, won = (wrong & ~rival_wrong).sum(), (rival_wrong & ~wrong).sum()
    return bool(lost - won > 2 * np.sqrt(lost + won))
