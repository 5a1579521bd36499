"""One of our scikit-learn estimators as a column."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model, Training
from corruptbench.columns.input import Input
from corruptbench.images import Array, Domain, squeezed
from corruptbench.methods.base import ImageClassifier
from corruptbench.methods.part import Part
from corruptbench.settings import settings_of


@dataclass(frozen=True, eq=False)
class EstimatorColumn(ColumnKind):
    estimator: ImageClassifier  # unfitted

    can_be_saved: ClassVar[bool] = True

    def __eq__(self, other: object) -> bool:
        """By kind and settings, where estimators compare by identity."""
        return isinstance(other, EstimatorColumn) and all(
            of(self.estimator) == of(other.estimator) for of in (type, settings_of)
        )

    @property
    def settings(self) -> ImageClassifier:
        return self.estimator

    @property
    def augment_copies(self) -> int:
        return self.estimator.augment_copies

    @property
    def takes_nan(self) -> bool:
        return self.estimator.takes_nan

    @property
    def needs_groups(self) -> bool:
        return self.estimator.needs_groups

    @property
    def draws_classes(self) -> bool:
        return self.estimator.draws_classes

    def anticipates(self) -> frozenset[str]:
        return self.estimator.anticipates()

    def stated_input(self, data: Domain) -> Input:
        return Input(channels=None if self.estimator.takes_colour else 1)

    def parts(self) -> dict[str, Part]:
        return self.estimator.parts()

    def describe_training(self, parts: dict[str, Any]) -> Training:
        return Training(self.estimator.training_notes(parts), self.estimator.chosen(parts))

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        model = _Fitted(copy.copy(self.estimator).assemble(domain, parts))
        # Loads the compiled loops, which the timings leave out.
        model.label(Chunk.of(np.zeros((1, *domain.shape, domain.channels), np.float32)))
        return model


class _Fitted(Model):
    def __init__(self, estimator: ImageClassifier) -> None:
        self.estimator = estimator
        self.restores, self.can_reject = estimator.restores, estimator.can_reject()

    def label(self, chunk: Chunk) -> Answer:
        return self._infer(chunk, self.restores and not self.estimator.restores_apart)

    def complete(self, chunk: Chunk, answer: Answer) -> Answer:
        return self._infer(chunk, restore=True) if self.estimator.restores_apart else answer

    def class_pictures(self, rng: np.random.Generator) -> dict[str, Array]:
        return self.estimator.class_pictures(rng)

    def _infer(self, chunk: Chunk, restore: bool) -> Answer:
        estimator, shape = self.estimator, chunk.images.shape
        # One that was fitted on flat rows takes images of any shape with that many pixels.
        images = squeezed(chunk.images.reshape(len(chunk.images), *estimator.image_shape_, -1))
        found = estimator.infer(images, chunk.groups if estimator.needs_groups else None, restore)
        labels, error_probability, *_ = Answer.of(found.probabilities)
        return Answer(
            labels,
            error_probability if estimator.gives_probabilities else None,
            None if found.restored is None else found.restored.reshape(shape),
            None if found.corruption is None else found.corruption.reshape(shape).max(axis=3),
            found.converged,
            found.familiarity,
        )
