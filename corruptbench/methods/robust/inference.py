"""The whole inference: diagnose, repair, recognise, and let close classes contest the image."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.robust.alignment import shifted
from corruptbench.methods.robust.contest import close_classes, contest
from corruptbench.methods.robust.diagnosis import Diagnoser, Diagnosis
from corruptbench.methods.robust.plane import blur
from corruptbench.methods.robust.recogniser import Recogniser, Recognition
from corruptbench.methods.robust.subspace import fit_subspaces, observe, repair


class Model(NamedTuple):
    diagnose: Diagnoser
    recogniser: Recogniser
    unsigned_recogniser: Recogniser
    centre_labels: Array  # of the first
    contest: bool


class Estimate(NamedTuple):
    scores: Array  # (n, classes); their order is the answer
    repaired: Array  # (n, pixels), with the shift and the tone undone
    outliers: Array  # (n, pixels), where they were seen
    diagnosis: Diagnosis
    of_repair: Recognition
    of_image: Recognition  # by the first recogniser
    recognised: Array  # (n, classes) the scores before the contest


def infer(model: Model, images: Array) -> Estimate:
    """score = (f(repair) + the vote + Σₖ gₖ fₖ(image) + the contest) / (1 + Σₖ gₖ).

    A repair can erase what makes an unusual image recognisable. So each recogniser also sees the
    image itself, with a weight g that grows if it finds that more familiar than the repair. Damage
    has edges of its own, so the second recogniser and the contest count only those that are intact.
    """
    index, c = model.diagnose.index, model.diagnose.constants
    shape = len(images), *index.shape
    found, outliers, query = model.diagnose(flatten(np.clip(images, -1, 1).astype(np.float32)))
    view = found.view
    seen = observe(index, found, outliers, c)
    fit = fit_subspaces(index, seen, np.arange(len(images)), found.shortlist, c)
    repaired, trust = repair(seen, fit, index.shape, c.residual_reach)

    of_repair = model.recogniser(repaired.reshape(shape))
    given, intact = view.pixels.reshape(shape), blur(trust.reshape(shape), c.edge_blur)
    of_image = model.recogniser(given), model.unsigned_recogniser(given, intact)
    change = np.abs(repaired - view.pixels).mean(axis=1)
    votes = np.zeros_like(of_repair.scores)
    np.add.at(votes, (np.arange(len(votes))[:, None], index.labels[found.shortlist]), found.weights)
    scores, total = of_repair.scores + c.vote * votes, np.ones((len(images), 1))
    for other in of_image:
        nearer = other.similarities.max(axis=1) - of_repair.similarities.max(axis=1)
        weight = c.image_weight * np.exp(c.nearness_gain * nearer - c.change_loss * change)[:, None]
        scores += weight * other.scores
        total += weight
    recognised = scores / total
    if model.contest:
        close = close_classes(recognised, repaired.shape[1], c)
        scores += contest(index, query, seen._replace(trust=trust), intact, close, c)

    back, was_seen = shifted(index.shape, -view.shift)
    outliers = np.take_along_axis(1 - trust, back, axis=1) * was_seen
    return Estimate(scores / total, repaired, outliers, found, of_repair, of_image[0], recognised)
