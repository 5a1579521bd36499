"""Trying a network on a few clean images, so that a mistake in its settings gives no figure."""

import json
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corruptbench.columns.base import NO_CLASS
from corruptbench.columns.class_order import BetterOrder, better_order, log_binomial_tail
from corruptbench.images import Array, Domain

_PLAIN_GAIN, _LEVEL = 0.1, 0.01
_MOST_CLASSES_LISTED = 100
_FEWEST_LUCKY_ANSWERS = 8  # to be expected from guesses, before their absence means anything


class Scaling(NamedTuple):
    """The network gets pixels from 0 to 1, less `mean`, over `std`."""

    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    bgr: bool = False


BYTES = Scaling((0.0,), (1 / 255,))
IMAGENET = Scaling((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
_USUAL = {
    Scaling(): "pixels of 0 to 1",
    BYTES: "pixels of 0 to 255",
    Scaling((0.5,), (0.5,)): "pixels of -1 to 1",
    Scaling((0.1307,), (0.3081,)): "MNIST's scale",
    IMAGENET: "ImageNet's scale",
}


def find_fault(
    score: Callable[[Array, Scaling], Array],
    stated: Scaling | None,
    images: Array,
    truth: Array,
    label_of: Array,
    domain: Domain,
) -> str | None:
    """`score` runs the network. Without a `stated` scaling, pixels of 0 to 1 were assumed."""

    def answer(images: Array, scaling: Scaling) -> Array:
        return label_of[score(images, scaling).argmax(axis=1)]

    scaling, (low, high), classes = stated or Scaling(), domain.scale, domain.classes
    if np.isnan(outputs := score(images, scaling)).any():
        return "its outputs on clean images are not finite"
    answers = label_of[outputs.argmax(axis=1)]
    given, counts = np.unique(answers, return_counts=True)
    wrong, order = answers != truth, better_order(truth, answers, classes)
    scored = f"on {len(truth):,} clean images it scores {100 * np.mean(~wrong):.1f}"
    others = {scaling._replace(bgr=not scaling.bgr): "the other order of channels"}
    if stated is None or counts.max() >= 0.9 * len(answers):
        own = Scaling((-low / (high - low) + 0.0,), (1 / (high - low),))
        others |= {own: "the data set's own scale"} | _USUAL
    scores = {
        other: _score_if_better(answer, other, images, truth, wrong)
        for other in others
        if other != scaling and (domain.channels == 3 or not (other.mean[1:] or other.bgr))
    }
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best] >= (
        np.mean(order.meanings[answers] == truth) if order else _PLAIN_GAIN
    ):
        confirm = "; `mean: 0, std: 1` confirms pixels of 0 to 1" * (stated is None)
        return (
            f"{scored}, but {100 * scores[best]:.1f} on {others[best]} (`{_line(best)}`). What was "
            f"it trained on? State that, even if it scores less{confirm}"
        )
    if order:
        return _wrong_order(order, label_of, classes)
    advice = "Check its weights, its `classes`, and the `mean` and `std` of its training"
    # Fewer images of the other classes might all be missed by a network that is merely weak.
    if np.mean(answers == NO_CLASS) > 0.95 and wrong.sum() >= 4:
        return f"{scored}, and nearly always answers a class that the data set lacks. {advice}"
    if len(given) == 1 and wrong.sum() >= 4:
        name = str(classes[given[0]])
        return f"it answers {name!r} for all of {len(truth):,} clean images. {advice}"
    chance = sum(np.mean(truth == label) * n for label, n in zip(given, counts, strict=True))
    # One that ranks the truth last has its classes in order, and has earned its figure.
    is_contrary = np.mean(label_of[outputs.argmin(axis=1)] == truth) > 0.5
    if chance > max(4 * np.sum(~wrong), _FEWEST_LUCKY_ANSWERS) and not is_contrary:
        return f"{scored}, far below chance. {advice}"
    return None


def _line(scaling: Scaling) -> str:
    mean, std = (list(values) if values[1:] else f"{values[0]:g}" for values in scaling[:2])
    return f"mean: {mean}, std: {std}" + ", bgr: true" * scaling.bgr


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
