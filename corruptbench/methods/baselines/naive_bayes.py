"""Gaussian naive Bayes, the baseline of Islam's poster: independent normal pixels in a class."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.maths.folds import stratified_folds
from corruptbench.methods.part import Part
from corruptbench.methods.training_set import TrainingSet
from corruptbench.settings import Positive

SMOOTHINGS = (1.0, 0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-4, 1e-6, 1e-9)
_FOLDS = 5
_ENOUGH_HELD_OUT = 5000


class PixelNormals(NamedTuple):
    labels: Array  # the classes that have images
    counts: Array
    means: Array  # (classes, d)
    variances: Array  # (classes, d)
    unit: float  # the largest variance of a pixel over all images
    smoothing: float  # this many units are added to every variance

    def log_joint(self, images: Array) -> Array:
        """log n_c + Σ_i log N(y_i | m_ci, v_ci), up to a constant, (images, classes)."""
        variances = self.variances + self.smoothing * self.unit
        squares = [
            (images - mean) ** 2 @ (1 / variance)
            for mean, variance in zip(self.means, variances, strict=True)
        ]
        return np.log(self.counts) - (np.column_stack(squares) + np.log(variances).sum(axis=1)) / 2


def fit_normals(images: Array, labels: Array, smoothing: float) -> PixelNormals:
    present, counts = np.unique(labels, return_counts=True)
    members = (images[labels == label].astype(np.float64) for label in present)
    means, variances = np.stack([(own.mean(axis=0), own.var(axis=0)) for own in members], axis=1)
    shares = counts / counts.sum()
    overall = shares @ (variances + (means - shares @ means) ** 2)
    return PixelNormals(present, counts, means, variances, float(overall.max()) or 1.0, smoothing)


def choose_smoothing(images: Array, labels: Array, origins: Array | None) -> float:
    """The smoothing that labels the most held-out images correctly; of equals, the largest."""
    correct, scored = dict.fromkeys(SMOOTHINGS, 0), 0
    for held_out in stratified_folds(labels, _FOLDS, origins):
        normals = fit_normals(images[~held_out], labels[~held_out], 0.0)
        for smoothing in SMOOTHINGS:
            best = normals._replace(smoothing=smoothing).log_joint(images[held_out]).argmax(axis=1)
            correct[smoothing] += int((normals.labels[best] == labels[held_out]).sum())
        scored += held_out.sum()
        if scored >= _ENOUGH_HELD_OUT:
            break
    return max(correct, key=correct.__getitem__)


@dataclass(frozen=True)
class NaiveBayesPart:
    smoothing: float | Literal["auto"]

    rng_name = "NaiveBayesPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> PixelNormals:
        if self.smoothing == "auto":
            smoothing = choose_smoothing(train.flat, train.labels, train.origins)
            return fit_normals(train.flat, train.labels, smoothing)
        return fit_normals(train.flat, train.labels, self.smoothing)


@dataclass(eq=False, repr=False, kw_only=True)
class NaiveBayes(ImageClassifier):
    """Independent normal pixels; `smoothing` times the largest variance is added to each."""

    smoothing: Positive | Literal["auto"] = "auto"

    def parts(self) -> dict[str, Part]:
        return {"normals": NaiveBayesPart(self.smoothing)}

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {"smoothing": parts["normals"].smoothing}

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        normals = self.parts_["normals"]
        probabilities = np.zeros((len(images), len(self.classes_)))
        probabilities[:, normals.labels] = normalise_rows(normals.log_joint(flatten(images)))[0]
        return Inference(probabilities)
