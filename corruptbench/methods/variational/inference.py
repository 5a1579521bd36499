"""The iteration: shortlist, alternate Q(c, s, x) and Q(Θ), prune, and stop."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np

from corruptbench.images import BLACK, WHITE, Array
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.maths.l1 import l1_distances
from corruptbench.methods.variational.prior import Prior
from corruptbench.methods.variational.step import (
    ComponentPosteriors,
    PackedPrior,
    deviation_moments,
    fit_components,
)

TOLERANCE = 1e-3  # the most that a class's probability moves in a step, once converged


class InferenceSettings(NamedTuple):
    first_precision: float | Literal["broad", "shortlist", "nearest"] = "broad"
    shortlist: int | None = 50
    pruning: float | None = 0.95
    determinant: bool = False
    iterations: int = 10
    gamma_shape: float = 1e-5  # the paper's a
    gamma_rate: float = 1e-5  # and b


class Components(NamedTuple):
    """The global mixture laid out for inference, its components in order of eigenspace."""

    spaces: list[PackedPrior]
    starts: Array  # where each eigenspace's components begin, and the total
    means: Array  # m, (K, pixels)
    residues: Array
    log_weights: Array
    labels: Array

    @classmethod
    def of(cls, prior: Prior, dtype: Any) -> Self:
        sizes = [len(local.labels) for local in prior.spaces]
        means = [local.space.reconstruct(local.mixture.means) for local in prior.spaces]
        return cls(
            [PackedPrior.of(local, dtype) for local in prior.spaces],
            np.cumsum([0, *sizes]),
            np.concatenate(means).astype(dtype),
            np.repeat([local.space.residue for local in prior.spaces], sizes).astype(dtype),
            np.concatenate([local.mixture.log_weights for local in prior.spaces]),
            prior.labels,
        )


class Posterior(NamedTuple):
    probabilities: Array  # P(c | y), (n, classes), eq. 15
    restored: Array  # ⟨x⟩, (n, pixels); meaningful only when restoring
    noise: Array  # 1 / ⟨θ⟩, (n, pixels); likewise
    log_evidence: Array  # log Σ p N(y | m, S) at the last step 1; needs the determinant
    converged: Array  # (n,) pruning left one class, or the last step moved none beyond TOLERANCE


def safe_precision(prior: Prior) -> Any:
    """Single precision where it pays, and rounding moves a log probability by under about 0.1."""
    largest_term = max(
        ((local.mixture.means**2).sum(axis=1).mean() / local.space.residue)
        for local in prior.spaces
    )
    pays = len(prior.spaces[0].space.centre) >= 64
    return np.float32 if pays and largest_term * np.finfo(np.float32).eps < 0.1 else np.float64


def infer(
    components: Components, images: Array, classes: int, settings: InferenceSettings, restore: bool
) -> Posterior:
    """Infer each image's class. Unless restoring, an image leaves once one class survives."""
    images = images.astype(components.means.dtype)
    candidates, nearest = _shortlist(components, images, settings.shortlist)
    labels = components.labels[candidates]
    # With no iterations the answer is the nearest mean.
    responsibilities = (candidates == nearest[:, None]).astype(float)
    restored, log_evidence = components.means[nearest], np.zeros(len(images))
    noise = _first_noise(components, images, candidates, nearest, settings)
    if settings.iterations == 0:
        noise = (images - restored) ** 2

    active, alive = np.arange(len(images)), np.ones(candidates.shape, dtype=bool)
    probabilities = np.full((len(images), classes), np.nan)
    converged = np.full(len(images), settings.iterations == 0)
    for remaining in reversed(range(settings.iterations)):
        batch = _Batch(components, images[active], noise, candidates[active], alive)
        current, log_evidence[active] = normalise_rows(batch.scores(settings.determinant))
        current *= alive
        responsibilities[active] = current
        alive = alive & _survivors(current, settings.pruning)
        best = labels[active, current.argmax(axis=1)]
        contested = (alive & (labels[active] != best[:, None])).any(axis=1)
        latest = _by_class(current, labels[active], classes)
        moved = np.abs(latest - probabilities[active]).max(axis=1)
        probabilities[active], converged[active] = latest, ~contested | (moved < TOLERANCE)
        unfinished = np.full(len(active), restore)
        if not restore and remaining:
            unfinished = contested
            responsibilities[active] = current * alive
        if not unfinished.any():
            break
        deviation, squared = batch.moments(current * unfinished[:, None])
        if restore:
            restored = images - deviation
        # A-13; rounding can take a tiny ⟨(x − y)²⟩ below zero when β is negative.
        rate = np.maximum(squared[unfinished], 0) / 2 + settings.gamma_rate
        noise = rate / (0.5 + settings.gamma_shape)
        active, alive = active[unfinished], alive[unfinished]

    return Posterior(
        _by_class(responsibilities, labels, classes), restored, noise, log_evidence, converged
    )


def _by_class(responsibilities: Array, labels: Array, classes: int) -> Array:
    """Eq. 15: a class's probability is the sum of its components' p̃."""
    slots = (np.arange(len(labels))[:, None] * classes + labels).ravel()
    totals = np.bincount(slots, responsibilities.ravel(), len(labels) * classes)
    totals = totals.reshape(-1, classes)
    return totals / totals.sum(axis=1, keepdims=True)


class _Pairs(NamedTuple):
    """The living (image, candidate) pairs of one eigenspace."""

    space: PackedPrior
    members: Array  # the batch's images that have such a pair
    rows: Array  # each pair's place in `members`
    slots: Array  # each pair's place in the flattened (images, candidates) table
    chosen: Array  # each pair's component, counted within the eigenspace
    fit: ComponentPosteriors


class _Batch:
    """Step 1 for a batch, across eigenspaces, kept for step 2."""

    def __init__(
        self, components: Components, images: Array, noise: Array, candidates: Array, alive: Array
    ) -> None:
        self.images, self.noise = images, noise
        self.log_weights = np.where(alive, components.log_weights[candidates], -np.inf)
        self.pairs = []
        for index, space in enumerate(components.spaces):
            start, stop = components.starts[index : index + 2]
            slots = np.flatnonzero(alive & (candidates >= start) & (candidates < stop))
            if len(slots):
                members, rows = np.unique(slots // alive.shape[1], return_inverse=True)
                chosen = candidates.ravel()[slots] - start
                fit = fit_components(space, images[members], noise[members], rows, chosen)
                self.pairs.append(_Pairs(space, members, rows, slots, chosen, fit))

    def scores(self, determinant: bool) -> Array:
        """log p̃ up to a constant (A-4). The paper leaves the determinant out."""
        scores = self.log_weights.copy()
        for pairs in self.pairs:
            cost = pairs.fit.mahalanobis + determinant * pairs.fit.log_determinant
            scores.ravel()[pairs.slots] -= cost / 2
        return scores - self.images.shape[1] / 2 * np.log(2 * np.pi)

    def moments(self, responsibilities: Array) -> tuple[Array, Array]:
        deviation, squared = np.zeros_like(self.images), np.zeros_like(self.images)
        for space, members, rows, slots, chosen, fit in self.pairs:
            weights = responsibilities.ravel()[slots].astype(self.images.dtype)
            matters = np.flatnonzero(weights > np.finfo(weights.dtype).eps)
            if len(matters):
                kept, new_rows = np.unique(rows[matters], return_inverse=True)
                images = members[kept]
                found = deviation_moments(
                    space,
                    self.images[images],
                    self.noise[images],
                    fit.grams[kept],
                    new_rows,
                    chosen[matters],
                    fit.coordinates[matters],
                    weights[matters],
                )
                deviation[images] += found.deviation
                squared[images] += found.squared_deviation
        return deviation, squared


def _shortlist(components: Components, images: Array, size: int | None) -> tuple[Array, Array]:
    """The κ components nearest to each image by L1, and the nearest of all."""
    distances = l1_distances(images, components.means)
    size = min(size or distances.shape[1], distances.shape[1])
    candidates = np.argpartition(distances, size - 1, axis=1)[:, :size]
    return np.ascontiguousarray(candidates), distances.argmin(axis=1)


def _first_noise(
    components: Components,
    images: Array,
    candidates: Array,
    nearest: Array,
    settings: InferenceSettings,
) -> Array:
    """1 / the first ⟨θ⟩, which the paper does not state."""
    start = settings.first_precision
    if start == "shortlist" or start == "nearest":
        columns = candidates.T if start == "shortlist" else nearest[None]
        noise = np.zeros_like(images)
        for chosen in columns:
            noise += (images - components.means[chosen]) ** 2 + components.residues[chosen, None]
        return noise / len(columns)
    variance = (WHITE - BLACK) ** 2 if start == "broad" else 1 / start
    return np.full((len(images), 1), variance, images.dtype)


def _survivors(responsibilities: Array, mass: float | None) -> Array:
    """The most probable components, until their total exceeds `mass`."""
    if mass is None:
        return np.ones(responsibilities.shape, dtype=bool)
    descending = np.sort(responsibilities, axis=1)[:, ::-1]
    last = (descending[:, :-1].cumsum(axis=1) <= mass).sum(axis=1)
    return responsibilities >= descending[np.arange(len(responsibilities)), last, None]
