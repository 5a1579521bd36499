"""Trying a network on a few clean images, so that a mistake in its settings gives no figure."""

import json
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corruptbench.columns.base import NO_CLASS
from corruptbench.columns.class_order import BetterOrder, better_order, log_binomial_tail
from corruptbench.images import Array

_PLAIN_GAIN, _LEVEL = 0.1, 0.01
_MOST_CLASSES_LISTED = 100


class Scaling(NamedTuple):
    """The network gets pixels from 0 to 1, less `mean`, over `std`."""

    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)


BYTES = Scaling((0.0,), (1 / 255,))
IMAGENET = Scaling((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
_USUAL = {
    BYTES: "0 to 255: set `mean: 0, std: 0.00392157`",
    Scaling(): "0 to 1: set `mean: 0, std: 1`",
    Scaling((0.5,), (0.5,)): "-1 to 1: set `mean: 0.5, std: 0.5`",
    IMAGENET: "ImageNet's scale: set `mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]`",
}


def find_fault(
    answer: Callable[[Array, Scaling], Array],
    scaling: Scaling,
    is_assumed: bool,
    images: Array,
    truth: Array,
    label_of: Array,
    classes: Array,
) -> str | None:
    """`answer` labels images. `is_assumed` says that nobody stated the `scaling`."""
    answers = answer(images, scaling)
    if order := better_order(truth, answers, classes):
        return _wrong_order(order, label_of, classes)
    commonest = np.unique(answers, return_counts=True)[1].max()
    if is_assumed or commonest >= 0.9 * len(answers):
        others = [s for s in _USUAL if s != scaling and len(s.mean) in (1, images.shape[3])]
        wrong = answers != truth
        scores = {s: _score_if_better(answer, s, images, truth, wrong) for s in others}
        if scores[best := max(scores, key=scores.__getitem__)]:
            return (
                f"on {len(truth):,} clean images it scores {100 * np.mean(~wrong):.1f}, and would "
                f"score {100 * scores[best]:.1f} on pixels of {_USUAL[best]}"
            )
    # Fewer images of the other classes might all be missed by a network that is merely weak.
    if commonest == len(answers) and np.sum(truth != answers[0]) >= 4:
        if answers[0] == NO_CLASS:
            return f"it gives none of {len(truth):,} clean images a class of the data set's"
        return (
            f"it answers {str(classes[answers[0]])!r} for all of {len(truth):,} clean images. "
            f"Check its weights, `mean` and `std`; if it takes {_USUAL[BYTES]}"
        )
    return None


def _score_if_better(
    answer: Callable[[Array, Scaling], Array],
    scaling: Scaling,
    images: Array,
    truth: Array,
    wrong: Array,
) -> float:
    """The accuracy under `scaling` if it halves the errors, beyond chance; or else 0."""
    needed = max(_PLAIN_GAIN * len(truth), wrong.sum() / 2)
    if wrong.sum() < needed:
        return 0
    gained = np.sum(answer(images[wrong], scaling) == truth[wrong])
    if gained < needed:
        return 0
    lost = np.sum(answer(images[~wrong], scaling) != truth[~wrong]) if not wrong.all() else 0
    if gained - lost < needed or log_binomial_tail(gained, gained + lost, 0.5) > math.log(_LEVEL):
        return 0
    return float(np.sum(~wrong) + gained - lost) / len(truth)


def _wrong_order(order: BetterOrder, label_of: Array, classes: Array) -> str:
    fault = f"its classes are in another order: {order.evidence}"
    if order.is_complete and len(label_of) == len(classes) <= _MOST_CLASSES_LISTED:
        names = classes[order.meanings[label_of]].tolist()
        return f"{fault} with `classes: {json.dumps(names, ensure_ascii=False)}`"
    if order.is_text_order and np.array_equal(label_of, np.arange(len(classes))):
        return f"{fault} with `classes: sorted`"
    return f"{fault}. List them under `classes` as it was trained on them"
