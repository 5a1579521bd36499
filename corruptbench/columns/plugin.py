"""A user's classifier as a column."""

import inspect
import pickle
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import cloudpickle
import numpy as np

from corruptbench.images import Array, Domain, flatten
from corruptbench.methods.base import Inference, certain
from corruptbench.methods.training_set import TrainingSet
from corruptbench.plugin import Plugin


class Fitted(NamedTuple):
    pickled: bytes  # opaque, because only a process with the plug-in imported can open it


@dataclass(frozen=True)
class PluginPart:
    plugin: Plugin

    stored: ClassVar[bool] = False  # the cache holds no pickle

    stream_name = "PluginPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Fitted:
        with self.plugin.imported() as kind:
            settings = dict(self.plugin.settings)
            if "random_state" in inspect.signature(kind).parameters:
                settings.setdefault("random_state", int(rng.integers(2**31)))
            model = kind(**settings)
            pixels, told = _arguments(model, train.images, train.groups)
            model.fit(pixels, train.labels.copy(), **told)
            return Fitted(cloudpickle.dumps(model))


@dataclass(eq=False)
class PluginClassifier:
    """What the pipeline asks of a method, answered by any object with `fit` and `predict`."""

    plugin: Plugin

    # Each is offered, and the plug-in takes it or not.
    needs_groups: ClassVar[bool] = True
    restores: ClassVar[bool] = True
    takes_nan: ClassVar[bool] = True

    def parts(self) -> dict[str, PluginPart]:
        return {"model": PluginPart(self.plugin)}

    def anticipates(self) -> frozenset[str]:
        return frozenset()

    def assemble(self, domain: Domain, parts: dict[str, Any]) -> "PluginClassifier":
        self._classes, self._pickled = len(domain.classes), parts["model"].pickled
        return self

    def infer(self, images: Array, groups: Array, restore: bool) -> Inference:
        with self.plugin.imported():
            model = pickle.loads(self._pickled)
            pixels, told = _arguments(model, images, groups)
            labels = np.asarray(model.predict(pixels.copy(), **told))
            if labels.shape != (len(images),) or not np.isin(labels, range(self._classes)).all():
                raise ValueError("predict must give one of the training labels for each image")
            probabilities = certain(labels, self._classes).probabilities
            if hasattr(model, "predict_proba"):
                given = np.asarray(model.predict_proba(pixels.copy(), **told), dtype=float)
                if given.shape != probabilities.shape:
                    raise ValueError(f"predict_proba gave {given.shape}, not {probabilities.shape}")
                if not ((given >= 0).all() and (given.sum(axis=1) > 0).all()):
                    raise ValueError("predict_proba gave negative, missing or all-zero values")
                probabilities = _favouring(given, labels.astype(int))
            if not hasattr(model, "restore"):
                return Inference(probabilities)
            restored, corruption = (np.reshape(a, images.shape) for a in model.restore(pixels))
            return Inference(probabilities, restored, corruption)


def _arguments(model: Any, images: Array, groups: Array) -> tuple[Array, dict[str, Array]]:
    """A copy of the pixels, which the plug-in may change, and the groups if it asks for them."""
    pixels = images if getattr(model, "takes_images", False) else flatten(images)
    return pixels.copy(), {"groups": groups} if getattr(model, "needs_groups", False) else {}


def _favouring(probabilities: Array, labels: Array) -> Array:
    """Make `predict`'s label the most probable: ties and Platt scaling can disagree with it."""
    rows, best = np.arange(len(labels)), probabilities.argmax(axis=1)
    highest = probabilities[rows, best]
    probabilities[rows, best] = probabilities[rows, labels]
    probabilities[rows, labels] = highest * (1 + 1e-6)
    return probabilities / probabilities.sum(axis=1, keepdims=True)
