"""What the blind classifier learns, all of it from clean images and warps of them."""

from dataclasses import dataclass

import numpy as np

from corruptbench.methods.robust.alignment import Templates, fit_templates
from corruptbench.methods.robust.exemplars import Exemplars, fit_exemplars
from corruptbench.methods.robust.recogniser import Recogniser, fit_recogniser
from corruptbench.methods.training_set import TrainingSet


@dataclass(frozen=True)
class ExemplarsPart:
    warps: bool

    stream_name = "ExemplarsPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Exemplars:
        return fit_exemplars(train.images, train.labels, self.warps, rng, train.origins)


@dataclass(frozen=True)
class RecogniserPart:
    edges: bool
    warps: bool

    stream_name = "RecogniserPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Recogniser:
        images, labels = train.images, train.labels
        return fit_recogniser(images, labels, self.edges, self.warps, rng, train.origins)


@dataclass(frozen=True)
class TemplatesPart:
    stream_name = "TemplatesPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Templates:
        return fit_templates(train.images, rng)
