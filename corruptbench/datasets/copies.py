"""Finding the images that are one picture, saved more than once."""

import hashlib

import numpy as np

from corruptbench.formats.base import Raw
from corruptbench.images import Array, chunks, flatten, grey, thumbnails

# Tolerances, as RMS differences over the image's standard deviation. The second covers JPEG of
# quality 75 on 8×8 digits, and lies below the closest pair of different ones.
_ROUNDING, _COMPRESSION = 0.02, 0.07
_FINE_SIDE, _COARSE_SIDE = 32, 4
_MOST_VERSIONS = 8


def first_copies(*sets: Raw) -> Array:
    """For each image of the sets in turn, the index of the first that shows the same picture.

    Copies have equal pixels, or one label and nearly equal greys.
    """
    digests, parts = list[bytes](), []
    for raw in sets:
        for indices in chunks(raw.pixels.shape):
            images = np.nan_to_num(raw.pixels.take(indices).read().astype(np.float32))
            digests += [hashlib.sha256(image.tobytes()).digest() for image in images]
            parts.append(grey(thumbnails(images, _FINE_SIDE)))
    _, distinct, same = np.unique(digests, return_index=True, return_inverse=True)
    first, greys = distinct[same], np.concatenate(parts)
    labels = np.concatenate([raw.labels for raw in sets])
    tolerance = _COMPRESSION if any(raw.files for raw in sets) else _ROUNDING
    for label in np.unique(labels[distinct]):
        members = distinct[labels[distinct] == label]
        for pair in members[_alike(greys[members], tolerance)]:
            first[first == first[pair].max()] = first[pair].min()
    return first


def _alike(greys: Array, tolerance: float) -> Array:
    """(pairs, 2) indices. Compression errors average out in a coarse thumbnail, and what tells two
    pictures apart does not, so the distance is the geometric mean of a fine and a coarse one."""
    from scipy.spatial import KDTree  # slow to import, and a test set alone does not need it

    fine, coarse = flatten(greys), flatten(thumbnails(greys, _COARSE_SIDE))
    limits, coarse = tolerance * fine.std(axis=1), coarse / np.sqrt(coarse.shape[1])
    ranks = range(1, min(_MOST_VERSIONS + 1, len(greys)) + 1)
    distances, nearest = KDTree(coarse).query(coarse, ranks, distance_upper_bound=limits.max())
    is_alike = distances < limits[:, None]
    for index, rank in np.argwhere(is_alike):
        distance = np.sqrt(np.mean((fine[index] - fine[nearest[index, rank]]) ** 2))
        is_alike[index, rank] = distance * distances[index, rank] < limits[index] ** 2
    # Very many images that are alike, or a whole class of them, come from a fixed camera.
    is_alike[is_alike[:, -1] & (len(ranks) > 2)] = False
    return np.column_stack([np.nonzero(is_alike)[0], nearest[is_alike]])
