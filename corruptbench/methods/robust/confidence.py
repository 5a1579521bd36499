"""How far an answer can be trusted, from cues that the inference leaves behind.

    certainty   = P(an object is present) · P(the label is right | present)
    familiarity = P(an object is present) · P(it is of a trained class | present)

Each factor is a logistic regression. Class scores cannot serve: a contest is held only for close
calls, and its winner gains a lead that no easy image has.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from corruptbench.images import Array

# `python -m benchmarks.robust_confidence --fit` prints these. They are the same for all data.
PRESENT = {"bias": 1.31, "evidence": 3.74, "trusted": 1.31}
RIGHT = {
    "bias": 0.6,
    "margin": 2.11,
    "unmoved_margin": 0.8,
    "contest": 1.36,
    "nearness": 0.56,
    "given_own": 5.14,
    "given_rival": -6.05,
    "moved": -1.55,
    "clumping": -8.19,
    "camouflage": -3.03,
    "classes": 0.7,
}
KNOWN = {"bias": 0.31, "right": 0.57, "nearer_than_usual": 0.86}

_NEWTON_STEPS = 12
_CERTAINTY_LIMITS = 1e-6, 1 - 1e-9
_LEAST_GAP = 1e-6  # so that a tie has a winner


class Cues(NamedTuple):
    """One number an image. A lead is the answer's score less the best other class's."""

    margin: Array  # the lead with the recogniser
    unmoved_margin: Array  # the same, of the repair alone and before any shift
    contest: Array  # tanh of the lead in the contest; 1 if the call was not close
    nearness: Array  # of the repair to the answer's nearest centre
    given_own: Array  # the similarity of the image as given to the answer's nearest centre
    given_rival: Array  # and to the nearest of another class
    moved: Array  # whether a shift was undone
    clumping: Array  # how far the outliers form regions, which can hide a whole feature
    camouflage: Array  # how far their greys are the training images', so that some went unseen
    classes: Array  # the log of their number: with more, a lead is harder to get by chance
    evidence: Array  # asinh(`Estimate.evidence` / √pixels)
    trusted: Array  # the log of the share of inliers


def nearness(similarity: Array | float) -> Array:
    """Minus the log of a squared distance on the sphere, kept finite for a training image."""
    return np.asarray(-np.log(1.02 - np.asarray(similarity, float)))


def weigh(cues: Cues, usual_similarity: float, picture: bool) -> tuple[Array, Array]:
    """Each image's certainty and familiarity. A row of a table of features is never blank."""
    named = with_derived(cues, usual_similarity, RIGHT)
    present = expit(log_odds(PRESENT, named)) if picture else 1
    return present * expit(named["right"]), present * expit(log_odds(KNOWN, named))


def with_derived(cues: Cues, usual_similarity: float, right: dict[str, float]) -> dict[str, Array]:
    """All that a weight can name."""
    named = {name: cue.astype(float) for name, cue in cues._asdict().items()}
    named["bias"] = np.ones(len(cues.margin))
    named["nearer_than_usual"] = cues.nearness - nearness(usual_similarity)
    return named | {"right": log_odds(right, named)}


def log_odds(weights: dict[str, float], named: dict[str, Array]) -> Array:
    return np.sum([weight * named[name] for name, weight in weights.items()], axis=0)


def probabilities_of(scores: Array, certainty: Array) -> Array:
    """softmax(β · scores), with each image's β such that the best class gets c + (1 − c) / K.

    The classes keep their order. Newton's steps on log Σ exp(−β · gap) = the log odds against the
    best class rise from 0 and never overshoot, since the left side is convex.
    """
    count, classes = scores.shape
    rivals = np.arange(classes) != scores.argmax(axis=1)[:, None]
    gaps = np.maximum(scores.max(axis=1, keepdims=True) - scores.astype(float), _LEAST_GAP) * rivals
    doubt = (1 - np.clip(certainty, *_CERTAINTY_LIMITS)[:, None]) * (1 - 1 / classes)
    rival_gaps, sharpness = gaps[rivals].reshape(count, classes - 1), np.zeros((count, 1))
    for _ in range(_NEWTON_STEPS):
        odds = np.exp(-sharpness * rival_gaps)
        total = odds.sum(axis=1, keepdims=True)
        slope = (odds * rival_gaps).sum(axis=1, keepdims=True) / total
        sharpness += np.log(total * (1 - doubt) / doubt) / slope
    return softmax(-sharpness * gaps, axis=1)
