"""The whole inference: diagnose, repair, recognise, and let close classes contest the image."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.robust.alignment import Templates, propose_shifts, shifted
from corruptbench.methods.robust.channel import LEVELS, histograms, to_levels
from corruptbench.methods.robust.confidence import Cues, nearness
from corruptbench.methods.robust.contest import close_classes, contest
from corruptbench.methods.robust.diagnosis import diagnose
from corruptbench.methods.robust.plane import blur, is_picture
from corruptbench.methods.robust.recogniser import Recogniser
from corruptbench.methods.robust.search import ExemplarIndex
from corruptbench.methods.robust.subspace import FIT_STEPS, fit_subspace

UNREPAIRED_WEIGHT, UNREPAIRED_CHANGE = 6.0, 0.07
LEAST_CORRELATION_GAIN = 0.08  # for a shift to be tried
SHIFT_MARGIN = 0.2  # by which the shifted image's `fit_score` must win
EVIDENCE_WEIGHT = 10.0  # in `fit_score`, of one nat a pixel
CLUMP_SIZE = 0.1  # of the side
GREY_BANDS = 8


class Model(NamedTuple):
    exemplars: ExemplarIndex
    recogniser: Recogniser
    centre_labels: Array
    templates: Templates | None  # None leaves images where they are
    spatial: bool
    contest: bool


class Estimate(NamedTuple):
    scores: Array  # (n, classes); their order is the answer
    repaired: Array  # (n, pixels)
    outliers: Array  # (n, pixels)
    evidence: Array  # (n,) in nats, for the exemplars against the image's own histogram
    repair_scores: Array  # (n, classes) the recogniser's, of the repair
    recognised: Array  # (n, classes) the recogniser's, of the repair and the image together
    penalties: Array  # (n, classes) the contest's
    close_call: Array  # (n,)
    repair_similarities: Array  # (n, centres)
    given_similarities: Array  # (n, centres)

    @property
    def fit_score(self) -> Array:
        """The best class score plus the evidence. It compares two alignments."""
        pixels = self.repaired.shape[1]
        return self.repair_scores.max(axis=1) + EVIDENCE_WEIGHT * self.evidence / pixels


def infer(model: Model, images: Array) -> tuple[Estimate, Cues]:
    """The estimate in the better of two alignments, and the cues to how far it can be trusted."""
    images = np.clip(images, -1, 1).astype(np.float32)
    pixels = flatten(images)
    unmoved = estimate(model, pixels, np.ones_like(pixels))
    found, moved = Estimate._make(map(np.copy, unmoved)), np.zeros(len(images), bool)
    if model.templates is not None:
        shifts, gains = propose_shifts(model.templates, images)
        rows = np.flatnonzero(gains > LEAST_CORRELATION_GAIN)
        if len(rows):
            other = _estimate_shifted(model, pixels[rows], shifts[rows])
            better = other.fit_score > found.fit_score[rows] + SHIFT_MARGIN
            moved[rows[better]] = True
            for mine, theirs in zip(found, other, strict=True):
                mine[rows[better]] = theirs[better]
    return found, _cues(model, images, found, unmoved, moved)


def estimate(model: Model, pixels: Array, visible: Array) -> Estimate:
    """score = (f(repaired) + g · f(as given) + the contest) / (1 + g).

    f is the recogniser. A repair can erase what makes an unusual image recognisable, so the image
    as given has a weight g, which fades as the mean change made by the repair grows.
    """
    index, shape = model.exemplars, (len(pixels), *model.exemplars.shape)
    found = diagnose(index, pixels, visible, model.spatial)
    fit = fit_subspace(
        index, found.shortlist, pixels, visible, found.channel, found.outliers, FIT_STEPS
    )
    similarities = [model.recogniser.similarities(a.reshape(shape)) for a in (fit.repaired, pixels)]
    repair_scores, given_scores = map(model.recogniser.scores, similarities)
    retoned = found.channel.gain[:, None] * fit.repaired + found.channel.offset[:, None]
    change = np.abs(retoned - pixels).mean(axis=1, keepdims=True)
    weight = UNREPAIRED_WEIGHT * np.exp(-((change / UNREPAIRED_CHANGE) ** 2))
    scores = repair_scores + weight * given_scores
    close = close_classes(scores)
    penalties = np.zeros_like(scores)
    if model.contest:
        penalties = contest(index, close, pixels, visible, found.channel, fit.outliers)
    return Estimate(
        (scores + penalties) / (1 + weight),
        fit.repaired,
        fit.outliers,
        found.evidence,
        repair_scores,
        scores / (1 + weight),
        penalties,
        close.sum(axis=1) > 1,
        *similarities,
    )


def _estimate_shifted(model: Model, pixels: Array, shifts: Array) -> Estimate:
    """The repair stays in its new place; the outliers go back to where they were seen."""
    sources, visible = shifted(model.exemplars.shape, shifts)
    found = estimate(model, np.take_along_axis(pixels, sources, axis=1), visible)
    back, seen = shifted(model.exemplars.shape, -shifts)
    return found._replace(outliers=np.take_along_axis(found.outliers, back, axis=1) * seen)


def _cues(model: Model, images: Array, found: Estimate, unmoved: Estimate, moved: Array) -> Cues:
    winners = found.scores.argmax(axis=1)[:, None]
    own_class = np.arange(found.scores.shape[1]) == winners
    own_centres = model.centre_labels == winners

    def lead(scores: Array) -> Array:
        return scores[own_class] - scores.max(axis=1, where=~own_class, initial=-np.inf)

    def nearest(similarities: Array, centres: Array) -> Array:
        return (similarities * centres).max(axis=1)

    outliers, picture = found.outliers.reshape(images.shape), is_picture(images.shape)
    greys = _coarse(histograms(to_levels(flatten(images)), found.outliers))
    return Cues(
        margin=lead(found.recognised),
        unmoved_margin=lead(unmoved.repair_scores),
        contest=np.where(found.close_call, np.tanh(lead(found.penalties)), 1),
        nearness=nearness(nearest(found.repair_similarities, own_centres)),
        given_own=nearest(unmoved.given_similarities, own_centres),
        given_rival=nearest(unmoved.given_similarities, ~own_centres),
        moved=moved,
        clumping=blur(outliers, min(outliers.shape[1:]) * CLUMP_SIZE).std(axis=(1, 2)) * picture,
        camouflage=np.minimum(greys, _coarse(model.exemplars.greys)).sum(axis=1),
        classes=np.full(len(images), np.log(own_class.shape[1])),
        evidence=np.arcsinh(found.evidence / np.sqrt(found.outliers.shape[1])),
        trusted=np.log(1.01 - found.outliers.mean(axis=1)),
    )


def _coarse(counts: Array) -> Array:
    """Histograms over the levels, as shares of a few broad bands of grey."""
    bands = counts.reshape(-1, GREY_BANDS, LEVELS // GREY_BANDS).sum(axis=2) + 1e-3
    return bands / bands.sum(axis=1, keepdims=True)
