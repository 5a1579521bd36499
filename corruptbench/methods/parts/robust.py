"""What the blind classifier learns, all of it from clean images and warps of them."""

from dataclasses import dataclass

import numpy as np

from corruptbench.images import ImageSet
from corruptbench.models.robust.alignment import Templates, fit_templates
from corruptbench.models.robust.exemplars import Exemplars, fit_exemplars
from corruptbench.models.robust.recogniser import Recogniser, fit_recogniser


@dataclass(frozen=True)
class ExemplarsPart:
    warps: bool

    def fit(self, train: ImageSet, rng: np.random.Generator) -> Exemplars:
        return fit_exemplars(train.images, train.labels, self.warps, rng)


@dataclass(frozen=True)
class RecogniserPart:
    edges: bool
    warps: bool

    def fit(self, train: ImageSet, rng: np.random.Generator) -> Recogniser:
        return fit_recogniser(train.images, train.labels, self.edges, self.warps, rng)


@dataclass(frozen=True)
class TemplatesPart:
    def fit(self, train: ImageSet, rng: np.random.Generator) -> Templates:
        return fit_templates(train.images, rng)
