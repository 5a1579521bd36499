"""How far an answer can be trusted, from cues that the inference leaves behind.

    certainty   = P(an object is present) · P(the label is right | present)
    familiarity = P(an object is present) · P(it is of a trained class | present)

Each factor is a logistic regression. A softmax of the class scores cannot serve: a contest is held
only for close calls, and its winner can gain a lead that no easy image has.
"""

import numpy as np
from scipy.special import expit, softmax

from corruptbench.images import Array

# `python -m benchmarks.robust_confidence --fit` prints these. They are the same for all data.
PRESENT = {"bias": 0.23, "evidence": 4.8, "trusted": 0.69, "contrast": 1.25, "image_lead": 4.88}
RIGHT = {
    "bias": -2.71,
    "lead": 3.44,
    "score": 2.43,
    "image_lead": 0.87,
    "image_similarity": 2.9,
    "moved": -1.78,
    "clumping": -4.04,
    "camouflage": -2.43,
    "classes": 0.72,
}
KNOWN = {"bias": -1.84, "right": 0.55, "repair_nearness": 0.97, "lead": 1.03}

_NEWTON_STEPS = 12
_CERTAINTY_LIMITS = 1e-6, 1 - 1e-9
_LEAST_GAP = 1e-6  # so that a tie has a winner


def weigh(cues: dict[str, Array], picture: bool) -> tuple[Array, Array]:
    """Each image's certainty and familiarity. A row of a table of features is never blank."""
    right = log_odds(RIGHT, cues)
    present = expit(log_odds(PRESENT, cues)) if picture else 1
    return present * expit(right), present * expit(log_odds(KNOWN, cues | {"right": right}))


def log_odds(weights: dict[str, float], named: dict[str, Array]) -> Array:
    return np.sum([weight * named[name] for name, weight in weights.items()], axis=0, dtype=float)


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
