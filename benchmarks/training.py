"""Training's three hot loops, and the pre-images, against plain versions timed in the same run."""

from functools import partial

import numpy as np
from scipy.special import softmax
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.measuring import load_case, seconds, show
from corruptbench.images import Array, flatten
from corruptbench.methods.baselines.reconstruction.kernel_pca import KernelEigenspace, pre_images
from corruptbench.methods.variational.mixture import FOLDS, fit_mixture
from corruptbench.methods.variational.refinement import RefinementProblem, objective

SIZES = (10, 30, 60)


def our_folds(points: Array) -> None:
    rng, folds = np.random.default_rng(0), np.arange(len(points)) % FOLDS
    points = (points - points.mean(axis=0)).astype(np.float32)
    for size in SIZES:
        for fold in range(FOLDS):
            fit_mixture(points[folds != fold], size, rng).mixture.log_density(points[folds == fold])


def scikit_learns_folds(points: Array) -> None:
    folds = np.arange(len(points)) % FOLDS
    for size in SIZES:
        for fold in range(FOLDS):
            model = GaussianMixture(size, covariance_type="spherical", random_state=fold)
            model.fit(points[folds != fold]).score(points[folds == fold])


def plain_gradient(problem: RefinementProblem) -> Array:
    log_weights, means, variances = problem.mixture
    constant = log_weights - means.shape[1] / 2 * np.log(variances)
    gradient = np.zeros_like(means)
    for point, label in zip(problem.points, problem.labels, strict=True):
        offsets = point - means
        scores = constant - (offsets**2).sum(axis=1) / (2 * variances)
        own = softmax(np.where(problem.component_labels == label, scores, -np.inf))
        gradient += ((own - softmax(scores)) / variances)[:, None] * offsets
    return gradient


def plain_pre_images(space: KernelEigenspace, images: Array) -> None:
    """One image at a time, with the same stopping rule."""
    for image in images:
        pre_images(space, image[None])


def main() -> None:
    case = load_case("usps", "T=0.4", "GMM", "KPCA-SVM")
    train, images = case.train, flatten(case.damaged)[:256]
    (local,) = case.models["GMM"].parts_["prior"].spaces
    (space,) = case.models["KPCA-SVM"].parts_["kpca"].spaces
    points = local.space.project(train.flat)
    problem = RefinementProblem(local.mixture, local.labels, points, train.labels, 1.0, False)
    twos = points[train.labels == 2]
    pairs = {
        "cross-validation of K, against scikit-learn's GaussianMixture": (
            partial(our_folds, twos),
            partial(scikit_learns_folds, twos),
        ),
        "the refinement's gradient, against a loop over images": (
            partial(objective, problem, local.mixture.means),
            partial(plain_gradient, problem),
        ),
        "KPCA pre-images, against one image at a time": (
            partial(pre_images, space, images),
            partial(plain_pre_images, space, images),
        ),
    }
    with threadpool_limits(1):
        rows = [[name, f"{seconds(b) / seconds(a):.1f}"] for name, (a, b) in pairs.items()]
    show("Training on USPS, one thread each", [["", "times faster"], *rows])


if __name__ == "__main__":
    main()
