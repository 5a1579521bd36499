"""The SVM that the SVM columns share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from corruptbench.methods.baselines.svm.cross_validation import calibrated, choose_settings
from corruptbench.methods.baselines.svm.support_vectors import SupportVectors, fit_svm
from corruptbench.methods.training_set import TrainingSet


@dataclass(frozen=True)
class SVMPart:
    penalty: float | Literal["auto"]
    gamma: float | Literal["auto"]

    rng_name = "SVMPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> SupportVectors:
        return calibrated(self.uncalibrated(train, rng), train, train.flat, rng)

    def uncalibrated(self, train: TrainingSet, rng: np.random.Generator) -> SupportVectors:
        penalty = None if self.penalty == "auto" else self.penalty
        gamma = None if self.gamma == "auto" else self.gamma
        penalty, gamma = choose_settings(
            train.flat, train.labels, penalty, gamma, rng, train.origins
        )
        return fit_svm(train.flat, train.labels, penalty, gamma)
