"""From what a network returns to class probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from corruptbench.columns.base import Answer
from corruptbench.errors import InputError, unknown
from corruptbench.images import Array

_ROUNDING = 0.02  # bfloat16 keeps two or three digits


def by_name(returned: Any) -> dict[str, Array]:
    return {name: _array(value) for name, value in named(returned).items()}


def named(returned: Any) -> dict[str, Any]:
    """A network's outputs, named by their keys, their fields or their places."""
    if isinstance(returned, tuple) and hasattr(returned, "_asdict"):
        returned = returned._asdict()
    # A list of rows is one output.
    if isinstance(returned, tuple | list) and any(getattr(r, "ndim", 0) > 1 for r in returned):
        returned = dict(enumerate(returned))
    if isinstance(returned, Mapping):
        return {str(name): value for name, value in returned.items()}
    return {"0": returned}


def chosen_output(outputs: dict[str, Array], wanted: str | None, count: int, classes: int) -> str:
    """The one with the scores of `classes` classes, told from the answer to `count` images."""
    if wanted is not None:
        if wanted not in outputs:
            raise InputError(f"`output`: {unknown('output', wanted, outputs)}")
        outputs = {wanted: outputs[wanted]}
    names = [name for name, values in outputs.items() if _are_scores(values, count)]
    if not names:
        shapes = " and ".join(str(values.shape) for values in outputs.values()) or "no array"
        raise InputError(
            f"the network gave {shapes} for {count} images, not a row of logits for each"
        )
    # A list of classes may have a header, and a wrong count has a message of its own.
    for width in classes, classes - 1:
        if fitting := [name for name in names if outputs[name][0].size == width]:
            break
    names = fitting or names[:1]
    names = [name for name in names if "aux" not in name.lower()] or names
    if "logits" in names:
        return "logits"
    scores = [outputs[name].reshape(count, -1) for name in names]
    answers = np.array([answer_of(some, probability_unit(some))[:2] for some in scores])
    if np.allclose(answers, answers[0], rtol=0.01, atol=1e-6):  # logits and their softmax
        return names[0]
    lines = " or ".join(f"`output: {name}`" for name in names)
    raise InputError(f"the network has {len(names)} outputs of class scores; add {lines}")


def probability_unit(scores: Array) -> int | None:
    """What stands for certainty, if the network ends in a softmax or a sigmoid; None for logits."""
    in_percent = np.allclose(scores.sum(axis=1, dtype=float), 100, rtol=_ROUNDING)
    unit = 255 if scores.dtype == np.uint8 else 100 if in_percent else 1
    return unit if scores.min() >= 0 and scores.max() <= unit * (1 + _ROUNDING) else None


def answer_of(scores: Array, unit: int | None) -> Answer:
    """`unit` is what other images showed. Log-probabilities are logits too."""
    values = scores.astype(np.float64)
    if unit is None or probability_unit(scores) is None:
        weights = np.exp(values - values.max(axis=1, keepdims=True))
        return Answer.of(weights / weights.sum(axis=1, keepdims=True))
    answer, own = Answer.of(values / unit), 1 - values.max(axis=1).clip(max=unit) / unit
    # A sigmoid for each class leaves its own doubt, which is not the other classes' sum.
    is_softmax = np.abs(values.sum(axis=1) / unit - 1) < _ROUNDING
    return Answer(answer.labels, np.where(is_softmax, np.asarray(answer.error_probability), own))


def _array(value: Any) -> Array:
    """What is no array, such as a list of feature maps, becomes an empty one."""
    if hasattr(value, "detach"):  # NumPy has no bfloat16
        value = (value.float() if value.is_floating_point() else value).detach().cpu()
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return np.empty(0)


def _are_scores(values: Array, count: int) -> bool:
    is_numeric = values.dtype.kind in "iuf" and values.ndim > 1
    return is_numeric and len(values) == count and values[0].size == max(values.shape[1:])
