"""Learning the prior (Yuan & Neubauer, section 3.2): eigenspaces, local densities, refinement."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.methods.maths.folds import numbered, stratified_folds
from corruptbench.methods.maths.l1 import l1_distances
from corruptbench.methods.maths.ppca import Eigenspace, fit_ppca, usual_dimensions
from corruptbench.methods.training_set import TrainingSet
from corruptbench.methods.variational.kernel_density import fit_kernel_densities
from corruptbench.methods.variational.mixture import (
    EMResult,
    Mixture,
    choose_components,
    fit_mixture,
)
from corruptbench.methods.variational.prior import LocalPrior, Prior, with_equal_classes
from corruptbench.methods.variational.refinement import RefinementProblem, refine

_MIXTURE_STEPS = (0, 1, 2, 3, 5, 10, 20, 40)
# Kernels start with every training image already right, and gain only slowly, by their margins.
_KERNEL_STEPS = (0, 10, 20, 40, 80, 160, 320, 640)
_MOST_KERNEL_PAIR_STEPS = 300_000_000  # a step costs images², so large groups try fewer
_FOLDS = 8
# Below this, a fold of ten holds under five images and cross-validation cannot choose K.
_FEWEST_IMAGES_FOR_EM = 50
_ENOUGH_HELD_OUT = 1500


@dataclass(frozen=True)
class PriorPart:
    """The prior that the GMM and VB columns share."""

    dimensions: int | Literal["auto"]
    density: str
    components: int | Literal["auto"]
    kernel_width: str
    refinement: str
    refinement_steps: int | Literal["auto"]
    alpha: float
    mixtures: int = 1

    rng_name = "PriorPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Prior:
        if self.density == "auto":
            _, sizes = np.unique([train.groups, train.labels], axis=1, return_counts=True)
            are_few = self.components == "auto" and np.median(sizes) < _FEWEST_IMAGES_FOR_EM
            return replace(self, density="kernel" if are_few else "mixture").fit(train, rng)
        if self.refinement == "leave-one-out" and self.density != "kernel":
            raise InputError("refinement: leave-one-out needs density: kernel")
        if self.mixtures > 1 and self.density != "mixture":
            raise InputError("mixtures: kernels are the same every time; set density: mixture")
        if self.refinement == "margin" and self.alpha != 1:
            raise InputError("refinement: margin needs alpha: 1")
        return _fit_prior(train, self, rng)

    def eigenspace(self, group: TrainingSet) -> Eigenspace:
        return fit_ppca(group.flat, usual_dimensions(self.dimensions, group.flat.shape[1]))


def _fit_prior(train: TrainingSet, settings: PriorPart, rng: np.random.Generator) -> Prior:
    groups = train.by_group()
    spaces = [settings.eigenspace(group) for group in groups]
    sizes = [
        _mixture_sizes(g, space, settings, rng) for g, space in zip(groups, spaces, strict=True)
    ]
    fits = [_fit_classes(*each, settings, rng) for each in zip(groups, spaces, sizes, strict=True)]
    steps = 0 if settings.refinement == "none" else settings.refinement_steps
    curve = np.empty((0, 2))
    if steps == "auto":
        steps, curve = _choose_steps(groups, sizes, settings, rng)
    for _ in range(settings.mixtures - 1):
        each_group = zip(groups, spaces, sizes, strict=True)
        fits += [_fit_classes(*each, settings, rng) for each in each_group]
    problems = [problem for problem, _ in fits]
    refined = [_averaged(s, problems[n :: len(spaces)], steps) for n, s in enumerate(spaces)]
    em_steps = np.array([run.steps for _, runs in fits for run in runs], dtype=int)
    em_converged = np.array([run.converged for _, runs in fits for run in runs], dtype=bool)
    return Prior(with_equal_classes(refined), steps, curve, em_steps, em_converged)


def _averaged(space: Eigenspace, problems: list[RefinementProblem], steps: int) -> LocalPrior:
    """The mean of several mixtures, each refined alone, is one mixture of all their components."""
    each = [problem.mixture._replace(means=refine(problem, steps)) for problem in problems]
    log_weights, means, variances = map(np.concatenate, zip(*each, strict=True))
    labels = np.concatenate([problem.component_labels for problem in problems])
    return LocalPrior(space, Mixture(log_weights - math.log(len(each)), means, variances), labels)


def _mixture_sizes(
    group: TrainingSet, space: Eigenspace, settings: PriorPart, rng: np.random.Generator
) -> dict[int, int]:
    if settings.density == "kernel":
        return {}
    points, origins = space.project(group.flat), numbered(group.origins, len(group))
    members = {label: group.labels == label for label in np.unique(group.labels)}
    if settings.components != "auto":
        return dict.fromkeys(members, settings.components)
    return {k: choose_components(points[own], rng, origins[own]) for k, own in members.items()}


def _fit_classes(
    group: TrainingSet,
    space: Eigenspace,
    sizes: dict[int, int],
    settings: PriorPart,
    rng: np.random.Generator,
) -> tuple[RefinementProblem, list[EMResult]]:
    """Fit each class's density in the eigenspace, and pose their joint refinement."""
    present, counts = np.unique(group.labels, return_counts=True)
    points = space.project(group.flat)
    classes = [points[group.labels == label] for label in present]
    origins = [numbered(group.origins, len(group))[group.labels == label] for label in present]
    runs = []
    if settings.density == "kernel":
        densities = fit_kernel_densities(classes, settings.kernel_width == "shared", origins)
    else:
        runs = [fit_mixture(c, sizes[k], rng) for c, k in zip(classes, present, strict=True)]
        densities = [run.mixture for run in runs]
    problem = RefinementProblem(
        Mixture._make(map(np.concatenate, zip(*densities, strict=True))),
        np.repeat(present, [len(density.means) for density in densities]),
        np.concatenate(classes),
        np.repeat(present, counts),
        settings.alpha,
        settings.refinement == "leave-one-out",
        np.concatenate(origins),
        settings.refinement != "stated" and settings.alpha == 1,
    )
    return problem, runs


def _choose_steps(
    groups: list[TrainingSet],
    sizes: list[dict[int, int]],
    settings: PriorPart,
    rng: np.random.Generator,
) -> tuple[int, Array]:
    """The best number of steps, and rows of each number tried and its held-out accuracy.

    Eq. 6 keeps rising for as long as the training images can be pulled apart, so it says nothing
    of when to stop. The folds are dealt out to the groups in turn.
    """
    choices: tuple[int, ...] = _MIXTURE_STEPS
    if settings.density == "kernel":
        affordable = _MOST_KERNEL_PAIR_STEPS / max(map(len, groups)) ** 2
        choices = tuple(steps for steps in _KERNEL_STEPS if steps <= affordable)
    correct, seen = np.zeros((len(choices), 2)), 0
    for turn in range(max(_FOLDS, len(groups))):
        index = turn % len(groups)
        folds = stratified_folds(groups[index].labels, _FOLDS, groups[index].origins)
        if folds and seen < _ENOUGH_HELD_OUT:
            held_out = folds[turn % len(folds)]
            train, validation = groups[index].take(~held_out), groups[index].take(held_out)
            space = settings.eigenspace(train)
            problem, _ = _fit_classes(train, space, sizes[index], settings, rng)
            path = _means_after(problem, choices)
            correct += [_count_correct(problem, means, space, validation) for means in path]
            seen += len(validation)
    by_density, by_nearest_mean = correct.T / max(seen, 1)
    # Means can be pushed apart until they depict no image. The density labels clean images as
    # well as ever, but inference, which compares pixels with the means, fails. Leave-one-out is
    # exempt, as it moves each kernel off its own image by design.
    unrefined = by_nearest_mean[0]
    standard_error = np.sqrt(unrefined * (1 - unrefined) / max(seen, 1))
    allowed = by_nearest_mean >= unrefined - 2 * standard_error
    allowed |= settings.refinement == "leave-one-out"
    best = (by_density * allowed).argmax()  # the fewest, if tied
    return choices[best], np.column_stack([choices, by_density])


def _means_after(problem: RefinementProblem, choices: tuple[int, ...]) -> list[Array]:
    """The means after each number of steps, from one refinement. The first number is 0."""
    path, step = [problem.mixture.means] * len(choices), count(1)

    def keep(means: Array) -> None:
        reached = bisect_left(choices, next(step))
        path[reached:] = [means] * len(path[reached:])  # the optimiser may stop early

    refine(problem, max(choices), keep)
    return path


def _count_correct(
    problem: RefinementProblem, means: Array, space: Eigenspace, validation: TrainingSet
) -> list[int]:
    """How many images the most probable component labels right, and the nearest mean by L1."""
    log_joint = problem.mixture._replace(means=means).log_joint(space.project(validation.flat))
    distances = l1_distances(
        validation.flat, space.reconstruct(means).astype(validation.flat.dtype)
    )
    answers = (log_joint.argmax(axis=1), distances.argmin(axis=1))
    return [(problem.component_labels[best] == validation.labels).sum() for best in answers]
