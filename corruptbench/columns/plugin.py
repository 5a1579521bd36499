"""A user's classifier as a column: any object with `fit` and `predict`."""

import pickle
import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

import cloudpickle
import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model, Traits
from corruptbench.columns.input import Input
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain, flatten, squeezed
from corruptbench.methods.part import Part
from corruptbench.methods.training_set import TrainingSet
from corruptbench.plugins.dependence import dependence_fault
from corruptbench.plugins.global_rngs import construct
from corruptbench.plugins.plugin import FAR_OUTSIDE


class Code(Protocol):
    """Where the classifier comes from: a `Plugin`, or an object given to `corruptbench.run`."""

    @property
    def settings(self) -> dict[str, Any]: ...

    def imported(self) -> AbstractContextManager[Callable[..., Any]]: ...


@dataclass(frozen=True)
class PluginPart:
    plugin: Code

    rng_name = "PluginPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> bytes:
        """A pickle, since only a process with the plug-in imported can open the model."""
        seed = int(rng.integers(2**31))
        with self.plugin.imported() as kind:
            model = construct(kind, self.plugin.settings, seed)
            pixels, told = _arguments(model, train.images, train.groups)
            model.fit(pixels, train.labels.copy(), **told)
            return bytes(cloudpickle.dumps(model))


@dataclass(frozen=True)
class PluginColumn(ColumnKind):
    plugin: Code
    colour: bool = False

    traits = Traits(takes_nan=True, caches_parts=False)  # the plug-in takes NaN, or fails
    is_checked = True

    def stated_input(self, data: Domain) -> Input:
        return Input(channels=None if self.colour else 1)

    def parts(self) -> dict[str, Part]:
        return {"model": PluginPart(self.plugin)}

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        with self.plugin.imported():
            return _Unpickled(self.plugin, pickle.loads(parts["model"]), len(domain.classes))


class _Unpickled(Model):
    def __init__(self, plugin: Code, model: Any, classes: int) -> None:
        self._plugin, self._model, self._classes = plugin, model, classes
        self._turn = threading.Lock()  # a Dask worker has threads, which it did not ask for

    def label(self, chunk: Chunk) -> Answer:
        given = self._call("predict", chunk)
        labels = _numbers("predict", given, (len(chunk.images),))
        if self._classes > 2 and np.asarray(given).dtype == bool:
            raise InputError(f"predict gave true and false, but there are {self._classes} classes")
        if len(stray := labels[~np.isin(labels, range(self._classes))]):
            raise InputError(
                f"predict gave the label {stray[0]:g}; it must give one of the training labels, "
                f"0 to {self._classes - 1}"
            )
        return Answer(labels.astype(int))

    def complete(self, chunk: Chunk, answer: Answer) -> Answer:
        if hasattr(self._model, "predict_proba"):
            answer = answer._replace(
                error_probability=self._error_probability(chunk, answer.labels)
            )
        if not hasattr(self._model, "restore"):
            return answer
        found = self._call("restore", chunk)
        if not isinstance(found, tuple | list) or len(found) != 2:
            raise InputError(f"restore gave {type(found).__name__}, not (pixels, damage scores)")
        restored = _pixels("restored pixels", found[0], chunk.images.shape)
        # A score for each channel is as good as one for each pixel.
        each_channel = np.size(found[1]) == chunk.images.size
        shape = chunk.images.shape if each_channel else (*chunk.images.shape[:3], 1)
        scores = _pixels("damage scores", found[1], shape).max(axis=3)
        is_whole = ~np.isnan(flatten(chunk.images).sum(axis=1))
        if len(stray := restored[is_whole][~(np.abs(restored[is_whole]) <= FAR_OUTSIDE)]):
            raise InputError(f"restore gave a pixel of {stray[0]:g}; black is -1, white 1")
        if np.isnan(scores[is_whole]).any():
            raise InputError("restore gave a damage score of nan")
        return answer._replace(restored=restored, corruption=scores)

    def find_fault(self, images: Array, truth: Array) -> str | None:
        def score(some: Array) -> Array:
            return np.eye(self._classes)[self.label(Chunk.of(some)).labels]

        needs_groups = getattr(self._model, "needs_groups", False)
        return None if needs_groups else dependence_fault(score, images)

    def _error_probability(self, chunk: Chunk, labels: Array) -> Array:
        """Left by the most probable class, which ties and Platt scaling can part from the label."""
        shape = len(chunk.images), self._classes
        given = _numbers("predict_proba", self._call("predict_proba", chunk), shape)
        if len(stray := given[~((given >= 0) & np.isfinite(given))]):
            raise InputError(f"predict_proba gave the probability {stray[0]:g}")
        if not (totals := given.sum(axis=1, keepdims=True)).all():
            raise InputError("predict_proba gave an image 0 for every class")
        if (given[np.arange(len(labels)), labels] < given.max(axis=1)).mean() > 0.5:
            warnings.warn(
                "a plug-in's predict_proba favours another class than its predict on most images, "
                "so its measures of confidence mean little; are its columns the labels, in order?",
                stacklevel=1,
            )
        return np.sort(given / totals, axis=1)[:, :-1].sum(axis=1)

    def _call(self, method: str, chunk: Chunk) -> Any:
        pixels, told = _arguments(self._model, squeezed(chunk.images), chunk.groups)
        with self._turn, self._plugin.imported():
            return getattr(self._model, method)(pixels, **({} if method == "restore" else told))


def _arguments(model: Any, images: Array, groups: Array) -> tuple[Array, dict[str, Array]]:
    """A copy of the pixels, which the plug-in may change, and the groups if it asks for them."""
    pixels = images if getattr(model, "takes_images", False) else flatten(images)
    return pixels.copy(), {"groups": groups} if getattr(model, "needs_groups", False) else {}


def _numbers(method: str, given: Any, shape: tuple[int, ...]) -> Array:
    try:
        values = np.asarray(given)
    except ValueError:
        raise InputError(
            f"{method} gave rows of different lengths, not the shape {shape}"
        ) from None
    if values.shape != shape:
        found = f"the shape {values.shape}" if values.ndim else f"{given!r:.40}"
        raise InputError(f"{method} gave {found} for {shape[0]} images, not the shape {shape}")
    if values.dtype.kind not in "biuf":
        for value in values.ravel().tolist():
            if not isinstance(value, int | float | np.number):
                raise InputError(f"{method} gave {value!r:.40}, which is not a number")
    return values.astype(float)


def _pixels(what: str, given: Any, shape: tuple[int, ...]) -> Array:
    if np.size(given) != np.prod(shape):
        raise InputError(
            f"restore gave {what} of the shape {np.shape(given)}, not that of its input"
        )
    return np.reshape(given, shape)
