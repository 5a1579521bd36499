"""What the blind classifier learns, all of it from clean images and warps of them."""

from dataclasses import dataclass

import numpy as np

from corruptbench.methods.maths.folds import numbered
from corruptbench.methods.robust.alignment import Templates, fit_templates
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.edges import Edges
from corruptbench.methods.robust.exemplars import Exemplars, fit_exemplars
from corruptbench.methods.robust.leave_one_out import Labelled
from corruptbench.methods.robust.plane import as_planes, is_picture, to_bytes
from corruptbench.methods.robust.recogniser import Recogniser, fit_recogniser
from corruptbench.methods.training_set import TrainingSet


@dataclass(frozen=True)
class ExemplarsPart:
    warps: bool
    constants: Constants

    rng_name = "ExemplarsPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Exemplars:
        return fit_exemplars(_labelled(train), self.warps, self.constants, rng)


@dataclass(frozen=True)
class RecogniserPart:
    edges: bool
    signed: bool
    warps: bool
    constants: Constants

    rng_name = "RecogniserPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Recogniser:
        wanted = self.edges and is_picture(train.shape)
        edges = Edges.suiting(train.shape, self.signed, self.constants) if wanted else None
        return fit_recogniser(_labelled(train), edges, self.warps, self.constants, rng)


@dataclass(frozen=True)
class TemplatesPart:
    rng_name = "TemplatesPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Templates:
        return fit_templates(as_planes(train.images), rng)


def _labelled(train: TrainingSet) -> Labelled:
    images = to_bytes(as_planes(train.images))
    return Labelled(images, train.labels, numbered(train.origins, len(train)))
