"""One of our scikit-learn estimators as a column."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Learned, Model, Traits
from corruptbench.columns.input import Input
from corruptbench.images import Domain, squeezed
from corruptbench.methods.base import ImageClassifier
from corruptbench.methods.part import Part
from corruptbench.settings import settings_of


@dataclass(frozen=True, eq=False)
class EstimatorColumn(ColumnKind):
    estimator: ImageClassifier  # unfitted

    def __eq__(self, other: object) -> bool:
        """By kind and settings, where estimators compare by identity."""
        return isinstance(other, EstimatorColumn) and all(
            of(self.estimator) == of(other.estimator) for of in (type, settings_of)
        )

    @property
    def settings(self) -> ImageClassifier:
        return self.estimator

    @property
    def traits(self) -> Traits:
        own = self.estimator
        return Traits(
            own.takes_nan,
            own.needs_groups,
            own.anticipates(),
            own.imitates,
            own.takes_any_size,
            own.augment_copies,
            can_be_saved=True,
            damage_is_probability=own.damage_is_probability,
        )

    def stated_input(self, data: Domain) -> Input:
        return Input(channels=None if self.estimator.takes_colour else 1)

    def parts(self) -> dict[str, Part]:
        return self.estimator.parts()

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

    def learned(self, rng: np.random.Generator) -> Learned:
        own, parts = self.estimator, self.estimator.parts_
        stated = {name for name, value in settings_of(own).items() if value not in ("auto", None)}
        chosen = {name: value for name, value in own.chosen(parts).items() if name not in stated}
        return Learned(own.training_notes(parts), chosen, own.class_pictures(rng))

    def _infer(self, chunk: Chunk, restore: bool) -> Answer:
        estimator, shape = self.estimator, chunk.images.shape
        # One that was fitted on flat rows takes images of any shape with that many pixels.
        size = shape[1:3] if estimator.takes_any_size else estimator.image_shape_
        images = squeezed(chunk.images.reshape(len(chunk.images), *size, -1))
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
