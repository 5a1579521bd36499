"""From what a network returns to class probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from corruptbench.errors import InputError, unknown
from corruptbench.images import Array

_ROUNDING = 0.01  # bfloat16 keeps two or three digits


def by_name(returned: Any) -> dict[str, Array]:
    """A network's outputs, named by their keys, their fields or their places."""
    if isinstance(returned, tuple) and hasattr(returned, "_asdict"):
        returned = returned._asdict()
    if isinstance(returned, tuple | list) and returned and not _is_row(returned[0]):
        returned = dict(enumerate(returned))
    if isinstance(returned, Mapping):
        return {str(name): _array(value) for name, value in returned.items()}
    return {"0": _array(returned)}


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
    first, *others = (probabilities(outputs[name].reshape(count, -1)) for name in names)
    if all(np.allclose(first, other, atol=1e-3) for other in others):  # logits and their softmax
        return names[0]
    lines = " or ".join(f"`output: {name}`" for name in names)
    raise InputError(f"the network has {len(names)} outputs of class scores; add {lines}")


def are_probabilities(scores: Array) -> bool:
    """Whether the network ends in a softmax or a sigmoid. Rounding spoils a test of the sum."""
    return bool(scores.dtype == np.uint8 or ((scores >= 0) & (scores <= 1 + _ROUNDING)).all())


def probabilities(scores: Array, may_be_probabilities: bool = True) -> Array:
    """Log-probabilities are logits too."""
    weights = scores.astype(np.float64)
    if may_be_probabilities and are_probabilities(scores):
        weights += np.finfo(np.float64).tiny  # a quantised row may be all zeros
    else:
        weights = np.exp(weights - weights.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _array(value: Any) -> Array:
    """What is no array, such as a list of feature maps, becomes an empty one."""
    if hasattr(value, "detach"):  # NumPy has no bfloat16
        value = (value.float() if value.is_floating_point() else value).detach().cpu()
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return np.empty(0)


def _is_row(value: Any) -> bool:
    """Whether a list is the scores themselves, image by image."""
    if isinstance(value, list | tuple):
        return all(isinstance(item, int | float) for item in value)
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind == "f"


def _are_scores(values: Array, count: int) -> bool:
    is_numeric = values.dtype.kind in "iuf" and values.ndim > 1
    return is_numeric and len(values) == count and values[0].size == max(values.shape[1:])
