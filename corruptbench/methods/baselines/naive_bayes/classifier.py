"""The baseline of Islam's poster."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.baselines.naive_bayes.independent_pixels import (
    PixelNormals,
    choose_smoothing,
    fit_normals,
)
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.part import Part
from corruptbench.methods.training_set import TrainingSet
from corruptbench.settings import Positive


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
