"""The adapter: one of our scikit-learn estimators as a column."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model, Training
from corruptbench.images import Array, Domain, squeezed
from corruptbench.methods.base import ImageClassifier
from corruptbench.methods.part import Part
from corruptbench.settings import settings_of


@dataclass(frozen=True)
class EstimatorColumn(ColumnKind):
    estimator: ImageClassifier  # unfitted

    def __eq__(self, other: object) -> bool:
        """By kind and settings, since an estimator compares by identity."""
        if not isinstance(other, EstimatorColumn):
            return NotImplemented
        ours, theirs = self.estimator, other.estimator
        return type(ours) is type(theirs) and settings_of(ours) == settings_of(theirs)

    @property
    def takes_colour(self) -> bool:
        return self.estimator.takes_colour

    @property
    def takes_nan(self) -> bool:
        return self.estimator.takes_nan

    @property
    def needs_groups(self) -> bool:
        return self.estimator.needs_groups

    @property
    def draws_classes(self) -> bool:
        return type(self.estimator).class_pictures is not ImageClassifier.class_pictures

    def anticipates(self) -> frozenset[str]:
        return self.estimator.anticipates()

    def parts(self) -> dict[str, Part]:
        return self.estimator.parts()

    def describe_training(self, parts: Callable[[], dict[str, Any]]) -> Training:
        notes, chosen = (getattr(self.estimator, n, None) for n in ("training_notes", "chosen"))
        return Training(notes(parts()) if notes else [], chosen(parts()) if chosen else {})

    def assemble(self, domain: Domain, parts: dict[str, Any]) -> ImageClassifier:
        return copy.copy(self.estimator).assemble(domain, parts)

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        model = _Fitted(self.assemble(domain, parts))
        # Loads the compiled loops, which the timings leave out.
        first = np.zeros(1, dtype=int)
        model.label(Chunk(np.zeros((1, *domain.shape, domain.channels), np.float32), first, first))
        return model


@dataclass(frozen=True)
class _Fitted(Model):
    estimator: ImageClassifier

    def label(self, chunk: Chunk) -> Answer:
        return self._infer(chunk, self.estimator.restores and not self.estimator.restores_apart)

    def complete(self, chunk: Chunk, answer: Answer) -> Answer:
        return self._infer(chunk, restore=True) if self.estimator.restores_apart else answer

    def class_pictures(self, rng: np.random.Generator) -> dict[str, Array]:
        return self.estimator.class_pictures(rng)

    def _infer(self, chunk: Chunk, restore: bool) -> Answer:
        groups = chunk.groups if self.estimator.needs_groups else None
        found = self.estimator.infer(squeezed(chunk.images), groups, restore)
        labels, error_probability, *_ = Answer.of(found.probabilities)
        scores = found.corruption
        if scores is not None and scores.ndim == 4:  # one for each channel
            scores = scores.max(axis=3)
        return Answer(
            labels,
            error_probability if self.estimator.gives_probabilities else None,
            None if found.restored is None else found.restored.reshape(chunk.images.shape),
            scores,
            found.converged,
        )
