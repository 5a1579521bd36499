"""The textbook answer to impulse noise: a median filter, then a classifier."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.baselines.svm.support_vectors import SupportVectors
from corruptbench.methods.baselines.svm.training import SVMPart, calibrated
from corruptbench.methods.maths.folds import stratified_folds
from corruptbench.methods.part import Part
from corruptbench.methods.training_set import TrainingSet
from corruptbench.settings import Count, Positive

_MOST_TRIAL_IMAGES = 3000
_TRIAL_FOLDS = 3


def filtered(images: Array, radius: int) -> Array:
    """The median of the square of side 2 · radius + 1 round each pixel, mirrored at the edges."""
    sides = [min(2 * radius + 1, 2 * length - 1) for length in images.shape[1:]]
    return median_filter(images, (1, *sides), mode="reflect")


class FilterMachine(NamedTuple):
    machine: SupportVectors
    trained_on_filtered: bool


@dataclass(frozen=True)
class MedianSVMPart:
    svm: SVMPart
    radius: int

    rng_name = "MedianSVMPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> FilterMachine:
        smooth = replace(train, images=filtered(train.images, self.radius))
        use_filtered = self._filtered_trains_better(train, smooth, rng)
        version = smooth if use_filtered else train
        machine = calibrated(self.svm.uncalibrated(version, rng), version, smooth.flat, rng)
        return FilterMachine(machine, use_filtered)

    def _filtered_trains_better(
        self, train: TrainingSet, smooth: TrainingSet, rng: np.random.Generator
    ) -> bool:
        """Try both on a held-out third, filtered as test images will be. Filtered wins a tie."""
        rows = rng.permutation(len(train))[:_MOST_TRIAL_IMAGES]
        sample = train.take(rows)
        folds = stratified_folds(sample.labels, _TRIAL_FOLDS, sample.origins)
        if not folds or np.ptp(sample.labels) == 0:
            return True
        known, unknown = rows[~folds[0]], smooth.take(rows[folds[0]])
        machines = (self.svm.uncalibrated(version.take(known), rng) for version in (smooth, train))
        with_filter, without = ((m.predict(unknown.flat) == unknown.labels).sum() for m in machines)
        return bool(with_filter >= without)


@dataclass(eq=False, repr=False, kw_only=True)
class MedianThenSVM(ImageClassifier):
    """A median filter (`radius` 1 is 3×3), then a Gaussian-kernel SVM."""

    radius: Count = 1
    penalty: Positive | Literal["auto"] = "auto"
    gamma: Positive | Literal["auto"] = "auto"

    def parts(self) -> dict[str, Part]:
        return {"median-svm": MedianSVMPart(SVMPart(self.penalty, self.gamma), self.radius)}

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        machine = parts["median-svm"].machine
        return {"penalty": machine.penalty, "gamma": machine.gamma}

    def can_reject(self) -> bool:
        return self.parts_["median-svm"].machine.temperature > 0

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        machine = self.parts_["median-svm"].machine
        points = flatten(filtered(images, self.radius))
        return Inference(machine.probabilities(points, len(self.classes_)))
