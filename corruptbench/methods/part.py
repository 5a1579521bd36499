"""What methods learn. Parts are what the cache keys and stores, so methods share them."""

from typing import Any, Protocol, get_type_hints

import numpy as np

from corruptbench.keys.fingerprint import rng_for
from corruptbench.methods.training_set import LazyTrainingSet, TrainingSet


class Part(Protocol):
    """A frozen dataclass of settings.

    `fit` is a pure function, annotated with the named tuple that it returns. The tuple's fields
    are arrays, numbers, such named tuples, or lists of such named tuples.
    """

    @property
    def rng_name(self) -> str:
        """Seeds the part's random choices, so it never changes once released."""

    def fit(self, train: Any, rng: np.random.Generator) -> Any:
        """`train` is a `TrainingSet`, or a lazy one for a method that takes any size."""


def fit_part(train: TrainingSet | LazyTrainingSet, part: Part, seed: int) -> Any:
    # Settings stay out of the stream, so that an ablation's columns share their random choices.
    return part.fit(train, rng_for(seed, part.rng_name))


def result_type(part: Part) -> Any:
    return get_type_hints(part.fit)["return"]
