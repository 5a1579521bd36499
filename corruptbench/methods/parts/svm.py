"""The SVM that the SVM columns share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from corruptbench.images import ImageSet
from corruptbench.models.svm import SupportVectors, choose_settings, fit_svm


@dataclass(frozen=True)
class SVMPart:
    penalty: float | Literal["auto"]
    gamma: float | Literal["auto"]

    def fit(self, train: ImageSet, rng: np.random.Generator) -> SupportVectors:
        penalty = None if self.penalty == "auto" else self.penalty
        gamma = None if self.gamma == "auto" else self.gamma
        penalty, gamma = choose_settings(train.flat, train.labels, penalty, gamma, rng)
        return fit_svm(train.flat, train.labels, penalty, gamma)
