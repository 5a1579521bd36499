"""What runs on a worker. Nothing here touches the cache."""

import copy
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from corruptbench.columns.predictions import Chunk, Predictions, predict_chunk
from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.fingerprint import stream
from corruptbench.images import Array, Domain
from corruptbench.methods.base import ImageClassifier
from corruptbench.methods.part import Part, fit_part
from corruptbench.methods.training_set import TrainingSet


@dataclass(frozen=True)
class Kit:
    """A model in pieces. Its working arrays can be far larger, so each worker builds its own."""

    key: str
    method: Any = field(compare=False)
    domain: Domain = field(compare=False)
    parts: dict[str, Any] = field(compare=False)

    def assemble(self) -> Any:
        return copy.copy(self.method).assemble(self.domain, self.parts)


@lru_cache(maxsize=1)
def _assembled(kit: Kit) -> Any:
    model = kit.assemble()
    if isinstance(model, ImageClassifier):  # loads compiled loops, which the timings leave out
        model.infer(np.zeros((1, *kit.domain.shape), np.float32), None, model.restores)
    return model


class Picture(NamedTuple):
    title: Array  # UTF-8 bytes
    images: Array


class Pictures(NamedTuple):
    pictures: list[Picture]


def damage(images: Array, corruption: Corruption, seed: int, repeat: int) -> Damaged:
    return corruption(images, stream(seed, "test", corruption, repeat))


def train(clean: TrainingSet, part: Part, augment: tuple[Corruption, ...], seed: int) -> Any:
    """Fit a part on the clean images, and one damaged copy of them for each of `augment`."""
    _assembled.cache_clear()
    copies = [
        corruption(clean.images, stream(seed, "train", corruption, index))[0]
        for index, corruption in enumerate(augment)
    ]
    if copies:
        labels, groups = (np.tile(a, len(copies) + 1) for a in (clean.labels, clean.groups))
        clean = TrainingSet(np.concatenate([clean.images, *copies]), labels, clean.classes, groups)
    return fit_part(clean, part, seed)


def predict(kit: Kit, chunk: Chunk) -> Predictions:
    return predict_chunk(_assembled(kit), chunk)


def draw(kit: Kit, seed: int) -> Pictures:
    drawn = _assembled(kit).class_pictures(stream(seed, "pictures"))
    return Pictures([Picture(np.array(title.encode()), images) for title, images in drawn.items()])
