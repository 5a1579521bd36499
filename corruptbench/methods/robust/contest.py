"""Close calls: each class in the running fits the image from its own exemplars.

A fit is judged by its likelihood, and by the regions in which its edges run as the image's do. A
textured occluder can match pixel by pixel, but not edge by edge over a region.
"""

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.edges import directions
from corruptbench.methods.robust.plane import blur, is_picture
from corruptbench.methods.robust.search import ExemplarIndex, Query, best_exemplars
from corruptbench.methods.robust.subspace import Observation, fit_subspaces


def close_classes(scores: Array, pixels: int, c: Constants) -> Array:
    """Which classes are in the running. More pixels let a contest overturn a larger lead."""
    ranks = np.argsort(np.argsort(-scores, axis=1), axis=1)
    behind = scores.max(axis=1, keepdims=True) - scores
    return (behind < c.contest_margin * pixels**0.25) & (ranks < c.contestants)


def contest(
    index: ExemplarIndex, query: Query, seen: Observation, intact: Array, close: Array, c: Constants
) -> Array:
    """How much worse than the best each class does, (n, classes); 0 where the call is clear."""
    penalties = np.zeros(close.shape, np.float32)
    contested = close.sum(axis=1) > 1
    images, labels = np.nonzero(close & contested[:, None])
    if not len(images):
        return penalties
    count = c.contest_exemplars
    rows, _ = best_exemplars(index, query, count, c.cells // 8, 2 * count, (images, labels))
    fit = fit_subspaces(index, seen, images, rows, c)
    likelihood = np.log(fit.inlier + seen.outlier[images]).sum(axis=1)
    # Neighbours repeat each other's evidence, so a pixel counts for more where few are trusted.
    company = (np.vecdot(seen.trust, flatten(intact)) + 1) / (seen.trust.sum(axis=1) + 1)
    size = seen.pixels.shape[1]
    merits = c.likelihood_weight * likelihood / (size**0.5 * company[images])
    if is_picture(index.shape):
        given, fitted = (a.reshape(-1, *index.shape) for a in (seen.pixels[images], fit.fitted))
        # In a small image a region holds the occluder and the object alike, so it says less.
        merits += c.edge_weight * size**0.25 * agreement(given, fitted, intact[images], c.region)

    table = np.full(close.shape, np.nan, np.float32)
    table[images, labels] = merits
    table = table[contested]
    # A class left out does no better than the worst that took part.
    table = np.fmax(table, np.nanmin(table, axis=1, keepdims=True))
    penalties[contested] = table - table.max(axis=1, keepdims=True)
    return penalties


def agreement(images: Array, fits: Array, intact: Array, region: float) -> Array:
    """Σᵢ ρᵢ² over ρᵢ > 0, with ρ the local mean of `intact` times the gradients' cosine."""
    cosines = (directions(images) * directions(fits)).sum(axis=1).reshape(images.shape)
    local = flatten(np.maximum(blur(intact * cosines, region), 0))
    return np.vecdot(local, local)
