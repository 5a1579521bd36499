"""Finding the images that are one picture, saved more than once."""

import hashlib

import numpy as np

from corruptbench.formats.base import Raw
from corruptbench.images import Array, chunks, flatten, grey, thumbnails

# Tolerances, as RMS differences over the image's standard deviation. The second covers JPEG of
# quality 75 on 8×8 digits, and lies below the closest pair of different ones.
_ROUNDING, _COMPRESSION = 0.02, 0.07
_LOSSY = (".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".gif")
_THUMBNAIL_SIDE = 4
_MOST_VERSIONS = 8  # more images that are all alike come from a fixed camera, and are no copies


def first_copies(*sets: Raw) -> Array:
    """For each image of the sets in turn, the index of the first that shows the same picture.

    Copies have equal pixels, or one label and nearly equal pixels.
    """
    starts = np.cumsum([0, *map(len, sets)])

    def read(indices: Array) -> Array:
        within = np.split(indices, np.searchsorted(indices, starts[1:-1]))
        parts = [sets[i].pixels.take(some - starts[i]).read() for i, some in enumerate(within)]
        return np.nan_to_num(np.concatenate(parts).astype(np.float32))

    labels = np.concatenate([raw.labels for raw in sets])
    is_resized = len({size for raw in sets for size in raw.sizes}) > 1
    is_lossy = np.array([is_resized or n.lower().endswith(_LOSSY) for raw in sets for n in raw.ids])
    first, seen, small, deviations = np.arange(starts[-1]), dict[bytes, int](), [], []
    for indices in chunks((starts[-1], *sets[0].pixels.shape[1:])):
        for index, image in zip(indices, images := read(indices), strict=True):
            first[index] = seen.setdefault(hashlib.sha256(image.tobytes()).digest(), index)
        small.append(flatten(grey(thumbnails(images, _THUMBNAIL_SIDE))))
        deviations.append(flatten(grey(images)).std(axis=1))
    points, distinct = np.concatenate(small), np.unique(first)
    limits = np.where(is_lossy, _COMPRESSION, _ROUNDING) * np.concatenate(deviations)
    for label in np.unique(labels[distinct]):
        members = distinct[labels[distinct] == label]
        for pair in members[_close_pairs(points[members], limits[members])]:
            earlier, later = np.sort(first[pair])
            if earlier != later and _distance(read(pair), is_lossy[pair].any()) < max(limits[pair]):
                first[first == later] = earlier
    return first


def _close_pairs(points: Array, limits: Array) -> Array:
    """(pairs, 2) ascending indices of points whose RMS difference is within the limit of one."""
    from scipy.spatial import KDTree  # slow to import, and a test set alone does not need it

    points = points / np.sqrt(points.shape[1])
    distances, nearest = KDTree(points).query(points, _MOST_VERSIONS + 1, 0, 2, limits.max())
    is_close = distances < limits[:, None]
    indices, ranks = np.nonzero(is_close & ~is_close[:, -1:])
    pairs = np.sort(np.column_stack([indices, nearest[indices, ranks]]), axis=1)
    return np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0)


def _distance(pair: Array, is_lossy: bool) -> float:
    """Compression errors average out in a thumbnail; what tells two pictures apart does not."""
    difference = np.diff(pair, axis=0)
    small = thumbnails(difference, _THUMBNAIL_SIDE)
    fine, coarse, tint = (np.sqrt(np.mean(d**2)) for d in (grey(difference), grey(small), small))
    return float(max(np.sqrt(fine * coarse), tint / 2) if is_lossy else max(fine, tint))
