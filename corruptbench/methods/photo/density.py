"""Yuan & Neubauer's outlier model, on patch tokens in place of pixels.

A class's density of clean patches is a kernel on its nearest exemplar, exp(κ s), for a cosine s.
An outlier's density is flat, exp(κ s₀). Summing over which patches are outliers gives

    log p(image | class) = Σ_patches log(exp(κ s) + exp(κ s₀)) + a constant

So a patch that is like no class costs no class anything. Near the tokens of blank images s₀ rises:
a plain background in one class's photographs must not make every blank that class.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from corruptbench.images import Array

_SHARPNESS = 20.0  # κ
_GOOD_MATCH, _SLACK = 0.9, 0.2  # s₀ is this quantile of held-out clean patches' cosines, less this
_DIMENSIONS = 128  # of each of the two views
_WITHIN_CLASS_WEIGHT, _RIDGE = 8.0, 0.1
_MOST_EXEMPLARS, _FEWEST_A_CLASS = 1 << 15, 64
_HELD_OUT_PATCHES = 1 << 13
_BLANK_MARGIN = 0.15  # s₀ is at least a patch's cosine to the nearest blank, plus this
_LONE_MATCH = 0.55  # where no class has a second image to hold out


class Densities(NamedTuple):
    centre: Array  # (width,)
    views: Array  # (2, width, width)
    exemplars: Array  # (n, 2 × dimensions), class by class, and then the blanks
    starts: Array  # of each of those
    floor: float  # s₀


def fit_densities(
    each: Iterable[Array], labels: Array, origins: Array, blanks: Array, rng: np.random.Generator
) -> Densities:
    """Each image gives fewer exemplars the more there are, so time and memory stay bounded."""
    counts = np.bincount(labels)
    quotas = -(-max(_MOST_EXEMPLARS // len(counts), _FEWEST_A_CLASS) // counts[labels])
    pooled, held_out, means = [], [], []
    for patches, quota in zip(each, quotas, strict=True):
        pooled.append(rng.permutation(_pooled(patches))[:quota].copy())
        flat = patches.reshape(-1, patches.shape[-1])
        held_out.append(rng.permutation(flat)[: -(-_HELD_OUT_PATCHES // len(labels))].copy())
        means.append(flat.mean(axis=0))
    centre, views = _views(np.concatenate(held_out + pooled), np.array(means), labels)
    exemplars, similarities = [], []
    for members in (np.flatnonzero(labels == label) for label in range(len(counts))):
        exemplars.append(_embedded(np.concatenate([pooled[m] for m in members]), centre, views))
        sources = np.repeat(origins[members], [len(pooled[m]) for m in members])
        for member in members:
            if len(others := exemplars[-1][sources != origins[member]]):
                similarities += [
                    (_embedded(held_out[member], centre, views) @ others.T).max(axis=1)
                ]
    good = np.quantile(np.concatenate(similarities or [[_LONE_MATCH]]), _GOOD_MATCH)
    starts = np.cumsum([0, *map(len, exemplars)])
    exemplars.append(_embedded(np.concatenate(list(map(_pooled, blanks))), centre, views))
    stored = np.vstack(exemplars, dtype=np.float16)
    return Densities(centre, views, stored, starts, float(good - _SLACK))


def evidence(densities: Densities, patches: Array, weights: Array) -> tuple[Array, Array]:
    """For one image's (rows, columns, width) patches, each with its weight.

    Gives each class's log likelihood less that of all outliers, as a mean over the patches; and
    (rows, columns, classes), the probability that a patch is an outlier if the class is the truth.
    """
    embedded = _embedded(patches.reshape(-1, patches.shape[-1]), *densities[:2])
    classes = np.split(densities.exemplars, densities.starts[1:])
    nearest = np.array([(exemplars @ embedded.T).max(axis=0) for exemplars in classes]).T
    floor = np.maximum(densities.floor, nearest[:, -1:] + _BLANK_MARGIN)
    odds = _SHARPNESS * (nearest[:, :-1] - floor).reshape(*weights.shape, -1)
    return (weights[..., None] * np.logaddexp(0, odds, dtype=float)).mean(axis=(0, 1)), expit(-odds)


def _pooled(patches: Array) -> Array:
    """Means of 2×2 patches: a quarter as many exemplars classify as well."""
    rows, columns, width = patches.shape
    even = patches[: rows // 2 * 2, : columns // 2 * 2]
    return even.reshape(rows // 2, 2, columns // 2, 2, width).mean(axis=(1, 3)).reshape(-1, width)


def _views(patches: Array, means: Array, labels: Array) -> tuple[Array, Array]:
    """The principal axes, which tell a patch from an outlier; and whitened ones, for fine classes.

    Whitening counts most against what varies between the images of one class, such as the light.
    """
    centre, total = patches.mean(axis=0), np.cov(patches.T)
    usual = np.array([means[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    within = (means - usual[labels]).T @ (means - usual[labels]) / len(means)
    variances, axes = np.linalg.eigh(total + _WITHIN_CLASS_WEIGHT * within)
    whitening = axes / np.sqrt(variances + _RIDGE * variances.mean() + 1e-12)
    views = [
        basis @ np.linalg.eigh(basis.T @ total @ basis)[1]
        for basis in (np.eye(len(total)), whitening)
    ]
    return centre, np.array(views, np.float32)


def _embedded(patches: Array, centre: Array, views: Array) -> Array:
    """A product of two is the mean of the two views' cosines, over each view's leading axes.

    Lengths count every axis, so a patch that lies off the leading ones is like nothing.
    """
    seen = (patches - centre) @ views
    lengths = np.sqrt(len(views)) * np.linalg.norm(seen, axis=2, keepdims=True) + 1e-12
    return np.hstack(seen[..., -_DIMENSIONS:] / lengths)
