"""Learning the prior (Yuan & Neubauer, section 3.2): eigenspaces, local densities, refinement."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, ImageSet
from corruptbench.models.folds import stratified_folds
from corruptbench.models.kernel_density import fit_kernel_densities
from corruptbench.models.mixture import Mixture, choose_components, fit_mixture
from corruptbench.models.ppca import Eigenspace, fit_ppca
from corruptbench.models.prior import LocalPrior, Prior, with_equal_classes
from corruptbench.models.refinement import Problem, refine

_MIXTURE_STEPS = (0, 1, 2, 3, 5, 10, 20, 40)
# Kernels start with every training image already right, and gain only slowly, by their margins.
_KERNEL_STEPS = (0, 10, 20, 40, 80, 160, 320, 640)
_MOST_KERNEL_PAIR_STEPS = 300_000_000  # a step costs images², so large groups try fewer
_FOLDS = 8
_ENOUGH_HELD_OUT = 1500


class Recipe(NamedTuple):
    dimensions: int
    kernels: bool  # a kernel on each image, rather than a mixture by EM
    shared_width: bool
    components: int | None  # None: by cross-validation
    leave_one_out: bool
    alpha: float
    steps: int | None  # None: by held-out accuracy


def fit_prior(train: ImageSet, recipe: Recipe, rng: np.random.Generator) -> Prior:
    groups = train.by_group()
    spaces = [fit_ppca(group.flat, recipe.dimensions) for group in groups]
    sizes = [_mixture_sizes(g, space, recipe, rng) for g, space in zip(groups, spaces, strict=True)]
    problems = [
        _problem(*arguments, recipe, rng) for arguments in zip(groups, spaces, sizes, strict=True)
    ]
    steps, curve = recipe.steps, np.empty((0, 2))
    if steps is None:
        curve = _held_out_accuracy(groups, sizes, recipe, rng)
        steps = int(curve[curve[:, 1].argmax(), 0])  # the fewest, if tied
    refined = [
        LocalPrior(space, p.mixture._replace(means=refine(p, steps)), p.component_labels)
        for space, p in zip(spaces, problems, strict=True)
    ]
    return Prior(with_equal_classes(refined), steps, curve)


def _mixture_sizes(
    group: ImageSet, space: Eigenspace, recipe: Recipe, rng: np.random.Generator
) -> dict[int, int]:
    if recipe.kernels:
        return {}
    points = space.project(group.flat)
    return {
        label: recipe.components or choose_components(points[group.labels == label], rng)
        for label in np.unique(group.labels)
    }


def _problem(
    group: ImageSet,
    space: Eigenspace,
    sizes: dict[int, int],
    recipe: Recipe,
    rng: np.random.Generator,
) -> Problem:
    """Fit each class's density in the eigenspace, and pose their joint refinement."""
    present, counts = np.unique(group.labels, return_counts=True)
    points = space.project(group.flat)
    classes = [points[group.labels == label] for label in present]
    if recipe.kernels:
        densities = fit_kernel_densities(classes, recipe.shared_width)
    else:
        densities = [fit_mixture(c, sizes[k], rng) for c, k in zip(classes, present, strict=True)]
    return Problem(
        Mixture._make(map(np.concatenate, zip(*densities, strict=True))),
        np.repeat(present, [len(density.means) for density in densities]),
        np.concatenate(classes),
        np.repeat(present, counts),
        recipe.alpha,
        recipe.leave_one_out,
    )


def _held_out_accuracy(
    groups: list[ImageSet], sizes: list[dict[int, int]], recipe: Recipe, rng: np.random.Generator
) -> Array:
    """Rows of a number of steps, and the share of held-out images labelled right after them.

    Eq. 6 keeps rising for as long as the training images can be pulled apart, so it says nothing
    of when to stop. The folds are dealt out to the groups in turn.
    """
    choices: tuple[int, ...] = _MIXTURE_STEPS
    if recipe.kernels:
        affordable = _MOST_KERNEL_PAIR_STEPS / max(map(len, groups)) ** 2
        choices = tuple(steps for steps in _KERNEL_STEPS if steps <= affordable)
    correct, seen = np.zeros(len(choices)), 0
    for turn in range(max(_FOLDS, len(groups))):
        index = turn % len(groups)
        folds = stratified_folds(groups[index].labels, _FOLDS)
        if folds and seen < _ENOUGH_HELD_OUT:
            held_out = folds[turn % len(folds)]
            known, unknown = groups[index].take(~held_out), groups[index].take(held_out)
            space = fit_ppca(known.flat, recipe.dimensions)
            problem = _problem(known, space, sizes[index], recipe, rng)
            points = space.project(unknown.flat)
            correct += _correct_by_step(problem, choices, points, unknown.labels)
            seen += len(unknown)
    return np.column_stack([choices, correct / max(seen, 1)])


def _correct_by_step(
    problem: Problem, choices: tuple[int, ...], points: Array, labels: Array
) -> Array:
    counts = []

    def score(means: Array) -> None:
        best = problem.mixture._replace(means=means).log_joint(points).argmax(axis=1)
        counts.append((problem.component_labels[best] == labels).sum())

    score(problem.mixture.means)
    refine(problem, max(choices), score)
    return np.take(counts, choices, mode="clip")
