"""The simplest rival: the label of the closest training image."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference, certain
from corruptbench.methods.maths.distances import squared_distances
from corruptbench.methods.maths.l1 import l1_distances
from corruptbench.methods.part import Part
from corruptbench.methods.training_set import TrainingSet


class Examples(NamedTuple):
    images: Array  # (n, pixels)
    labels: Array


@dataclass(frozen=True)
class ExamplesPart:
    rng_name = "ExamplesPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Examples:
        return Examples(train.flat, train.labels)


@dataclass(eq=False, repr=False, kw_only=True)
class NearestNeighbour(ImageClassifier):
    """The label of the nearest training image, by Euclidean or L1 distance."""

    metric: Literal["euclidean", "l1"] = "euclidean"

    gives_probabilities = False

    def parts(self) -> dict[str, Part]:
        return {"examples": ExamplesPart()}

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        known, labels = self.parts_["examples"]
        points = flatten(images).astype(known.dtype)
        # The training images go first in the product, so that it scales the batch and not them.
        if self.metric == "euclidean":
            nearest = squared_distances(known, points).argmin(axis=0)
        else:
            nearest = l1_distances(points, known).argmin(axis=1)
        return certain(labels[nearest], len(self.classes_))
