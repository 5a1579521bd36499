"""What an inference leaves behind that says how far it can be trusted."""

import numpy as np
from scipy.special import entr

from corruptbench.images import Array, flatten
from corruptbench.methods.robust.channel import LEVELS, laws_of, to_levels
from corruptbench.methods.robust.inference import Estimate, Model
from corruptbench.methods.robust.plane import blur, is_picture
from corruptbench.methods.robust.recogniser import Recognition

_CLUMP_SIZE = 0.1  # of the side
_GREY_BANDS = 8


def cues_of(model: Model, found: Estimate) -> dict[str, Array]:
    """One number an image for each cue. A lead is the answer's score less the next class's."""
    index, view = model.diagnose.index, found.diagnosis.view
    count, classes = found.scores.shape
    winners = found.scores.argmax(axis=1)[:, None]
    own_class, own_centres = np.arange(classes) == winners, model.centre_labels == winners

    def lead(scores: Array) -> Array:
        return scores[own_class] - scores.max(axis=1, where=~own_class, initial=-np.inf)

    def similarity(recognition: Recognition) -> Array:
        return (recognition.similarities * own_centres).max(axis=1)

    outliers = found.outliers.reshape(count, *index.shape)
    clumps = flatten(blur(outliers, min(index.shape[-2:]) * _CLUMP_SIZE))
    channels = view.moved.reshape(count, -1, index.shape[-2] * index.shape[-1])
    evidence = found.diagnosis.evidence - _tint(to_levels(channels))
    greys = _coarse(laws_of(to_levels(view.pixels), found.outliers))
    return {
        "bias": np.ones(count),
        "lead": np.tanh(lead(found.scores)),
        "score": found.recognised[own_class],
        "image_lead": lead(found.of_image.scores),
        "image_similarity": similarity(found.of_image),
        # Minus the log of a squared distance on the sphere, kept finite for a training image.
        "repair_nearness": -np.log(1.02 - similarity(found.of_repair)),
        "moved": view.shift.any(axis=1),
        # Outliers in regions can hide a whole feature, and in usual greys some go unseen.
        "clumping": clumps.std(axis=1) * is_picture(index.shape),
        "camouflage": np.minimum(greys, _coarse(index.greys)).sum(axis=1),
        # With more classes, a lead is harder to get by chance.
        "classes": np.full(count, np.log(classes)),
        "evidence": np.arcsinh(evidence / np.sqrt(view.pixels.shape[1])),
        "trusted": np.log(1.01 - found.outliers.mean(axis=1)),
        "contrast": np.log(channels.std(axis=2).mean(axis=1) + 0.01),
    }


def _tint(levels: Array) -> Array:
    """What a histogram for each channel gains over one for all, in nats. A blank has that too."""

    def entropy(rows: Array) -> Array:
        laws = laws_of(rows, np.ones(rows.shape, np.float32))
        return entr(laws).sum(axis=1).reshape(len(levels), -1).mean(axis=1)

    apart = entropy(levels.reshape(-1, levels.shape[2]))
    return levels[0].size * (entropy(flatten(levels)) - apart)


def _coarse(laws: Array) -> Array:
    """Laws over the levels, as shares of a few broad bands of grey."""
    return laws.reshape(-1, _GREY_BANDS, LEVELS // _GREY_BANDS).sum(axis=2)
