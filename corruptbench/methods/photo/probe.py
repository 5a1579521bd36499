"""The usual way to learn from a few photographs, and `photo`'s rival: a linear probe."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from corruptbench.images import Array
from corruptbench.methods.base import Inference
from corruptbench.methods.maths.temperature import fit_temperature
from corruptbench.methods.part import Part
from corruptbench.methods.photo.backbone import Backbone, Tokens
from corruptbench.methods.photo.base import BackboneClassifier, chosen_shots, each_token
from corruptbench.methods.training_set import LazyTrainingSet

_PENALTIES = 10.0, 1.0, 100.0, 1000.0  # scikit-learn's C; the first wins a tie
_FOLDS = 3


class Probe(NamedTuple):
    weights: Array  # (features, classes), over the temperature
    bias: Array
    penalty: float
    stamp: Array  # of the backbone

    def probabilities(self, tokens: Tokens) -> Array:
        return softmax(features(tokens) @ self.weights + self.bias)


def features(tokens: Tokens) -> Array:
    """Of one image: its class token and its mean patch token, each of length 1."""
    halves = tokens.whole, tokens.patches.mean(axis=(0, 1))
    return np.concatenate([half / np.linalg.norm(half) for half in halves])


def fit_probe(inputs: Array, labels: Array, origins: Array, stamp: Array) -> Probe:
    """Cross-validation chooses the penalty and the temperature. Copies stay with their image."""
    turns = np.empty(len(labels), int)
    for label in np.unique(labels):
        own = np.unique(origins[labels == label], return_inverse=True)[1]
        turns[labels == label] = own % _FOLDS if own.any() else -1  # a lone image is never held out
    is_held = turns >= 0

    def held_out_scores(penalty: float) -> Array:
        scores = np.zeros((len(labels), labels.max() + 1))
        for turn in np.unique(turns[is_held]):
            weights, bias = _regression(inputs[turns != turn], labels[turns != turn], penalty)
            scores[turns == turn] = inputs[turns == turn] @ weights + bias
        return scores[is_held]

    scores = {penalty: held_out_scores(penalty) for penalty in _PENALTIES}
    penalty = max(scores, key=lambda p: np.sum(scores[p].argmax(axis=1) == labels[is_held]))
    weights, bias = _regression(inputs, labels, penalty)
    temperature = fit_temperature(scores[penalty], labels[is_held])
    return Probe(weights / temperature, bias / temperature, penalty, stamp)


def _regression(inputs: Array, labels: Array, penalty: float) -> tuple[Array, Array]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # as with one shot
        model = LogisticRegression(C=penalty, max_iter=1000).fit(inputs, labels)
    weights, bias = model.coef_.T, model.intercept_
    if len(bias) == 1:  # of two classes, scikit-learn scores the second alone
        return np.hstack([0 * weights, weights]), np.append(0, bias)
    return weights, bias


@dataclass(frozen=True)
class ProbePart:
    backbone: Backbone
    shots: int | None

    rng_name = "shots"

    def fit(self, train: LazyTrainingSet, rng: np.random.Generator) -> Probe:
        chosen = chosen_shots(train, self.shots, rng)
        inputs = np.array(list(map(features, each_token(self.backbone, train, chosen))))
        return fit_probe(inputs, train.labels[chosen], train.origins[chosen], self.backbone.stamp)


@dataclass(eq=False, repr=False, kw_only=True)
class ProbeClassifier(BackboneClassifier):
    """Logistic regression on a pretrained backbone's class token and mean patch token."""

    def parts(self) -> dict[str, Part]:
        return {"probe": ProbePart(Backbone.named(self.backbone), self.shots)}

    def chosen(self, parts: dict[str, Probe]) -> dict[str, float]:
        return {"penalty": parts["probe"].penalty}

    def _infer_each(self, images: list[Array]) -> list[Inference]:
        each = map(Tokens, *self._backbone.tokens(images))
        return [Inference(self.parts_["probe"].probabilities(tokens)) for tokens in each]
