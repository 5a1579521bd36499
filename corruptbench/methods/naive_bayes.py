"""The baseline of Islam's poster."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from corruptbench.images import Array, ImageSet, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.parts import Part
from corruptbench.models.distances import normalise_rows
from corruptbench.models.naive_bayes import PixelNormals, choose_smoothing, fit_normals
from corruptbench.settings import Positive


@dataclass(frozen=True)
class NaiveBayesPart:
    smoothing: float | Literal["auto"]

    def fit(self, train: ImageSet, rng: np.random.Generator) -> PixelNormals:
        if self.smoothing == "auto":
            return fit_normals(train.flat, train.labels, choose_smoothing(train.flat, train.labels))
        return fit_normals(train.flat, train.labels, self.smoothing)


@dataclass(eq=False, repr=False, kw_only=True)
class NaiveBayes(ImageClassifier):
    """Independent normal pixels; `smoothing` times the largest variance is added to each."""

    smoothing: Positive | Literal["auto"] = "auto"

    def parts(self) -> dict[str, Part]:
        return {"normals": NaiveBayesPart(self.smoothing)}

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        normals = self.parts_["normals"]
        probabilities = np.zeros((len(images), len(self.classes_)))
        probabilities[:, normals.labels] = normalise_rows(normals.log_joint(flatten(images)))[0]
        return Inference(probabilities)
