"""Intervals, calibration and paired tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from corruptbench.images import Array

_Z_95 = 1.959963984540054
_CALIBRATION_BINS = 15
_SMALLEST_P = 1e-100  # Student's quantiles are not reliable beyond it
_NO_ERROR = 1e-12
_HALVINGS = 40


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """The 95% interval (p + z²/2n ± z √(p(1 − p)/n + z²/4n²)) / (1 + z²/n)."""
    pull = _Z_95**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (float((share + pull / 2 + sign * half) / (1 + pull)) for sign in (-1, 1))
    return max(0.0, low), min(1.0, high)


class Term(NamedTuple):
    """One row's part in a weighted sum of means."""

    weight: float
    images: Array  # (n,) distinct numbers, which other terms may share
    scores: Array  # (seeds, n)


class Estimate(NamedTuple):
    """A weighted sum of rows' means, and how it would vary with other images and trainings."""

    value: float
    image_error: float  # a standard error
    images: int  # one more than its degrees of freedom
    seed_error: float
    seeds: int

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "Estimate":
        """An image's answers in all rows are one cluster, since a hard image is hard in each.

        The variance is Σ_i u_i², where u_i = Σ_r w_r (y_ri − ȳ_r) / √(n_r (n_r − 1)) over the rows
        r that hold image i. If all rows hold the same images, that is the variance of a plain mean.
        """
        influences = []
        for weight, images, scores in terms:
            residuals, count = scores.mean(axis=0) - scores.mean(), len(images)
            influences.append(weight * residuals / np.sqrt(count * max(count - 1, 1)))
        distinct, clusters = np.unique(np.hstack([t.images for t in terms]), return_inverse=True)
        image_error = float(np.linalg.norm(np.bincount(clusters, np.hstack(influences))))
        independent = min(len(distinct), len(clusters) - len(terms) + 1)
        by_seed = np.sum([term.weight * term.scores.mean(axis=1) for term in terms], axis=0)
        seeds = len(by_seed)
        seed_error = float(by_seed.std(ddof=1) / np.sqrt(seeds)) if seeds > 1 else 0.0
        return cls(float(by_seed.mean()), image_error, independent, seed_error, seeds)

    def margin(self, p_value: float = 0.05) -> float:
        """√((t e_images)² + (t e_seeds)²), each error e with its own quantile of Student's t."""
        freedom = np.maximum([self.images - 1, self.seeds - 1], 1)
        errors = self.image_error, self.seed_error
        return float(np.hypot(*stdtrit(freedom, p_value / 2) * errors))

    def share_interval(self, images: float | None = None) -> tuple[float, float]:
        """The 95% interval of an accuracy: Wilson's for the images, widened for the seeds.

        Wilson's counts `images`; by default as many independent ones as would give our error.
        """
        share = min(max(self.value, 0.0), 1.0)
        if images is None:
            is_exact = self.image_error < _NO_ERROR
            images = self.images if is_exact else share * (1 - share) / self.image_error**2
        low, high = wilson_interval(share, images)
        training = self._replace(image_error=0.0).margin()
        below, above = np.hypot([share - low, high - share], training).tolist()
        return max(0.0, share - below), min(1.0, share + above)

    def difference_interval(self) -> tuple[float, float]:
        """The 95% interval of a difference between accuracies. It holds 0 where p ≥ 0.05."""
        margin = self.margin()
        if self.image_error < _NO_ERROR and self.value and self.p_value() >= 0.05:
            margin = 2.0  # too few images to say anything
        return max(-1.0, self.value - margin), min(1.0, self.value + margin)

    def p_value(self) -> float:
        """The two-sided test that the sum is zero: the level at which `margin` reaches 0.

        With one row and one seed it is the paired t test.
        """
        size = abs(self.value)
        if self.images < 2 or size < _NO_ERROR:
            return 1.0
        if self.image_error < _NO_ERROR:  # every image favours one side alike: the sign test
            least = float(2.0 ** (1 - self.images))
        else:
            least = float(2 * stdtr(self.images - 1, -size / self.image_error))
        if self.seed_error < _NO_ERROR:
            return least
        low, high = np.log(max(least, _SMALLEST_P)), 0.0
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if self.margin(np.exp(middle)) > size else (low, middle)
        return float(np.exp(high))


def accuracy_interval(scores: Array) -> tuple[float, float]:
    """The 95% interval for the mean of one row's (seeds, images) scores."""
    return _of_one_row(scores).share_interval(scores.shape[1])


def paired_p_value(differences: Array) -> float:
    """The two-sided test that one row's (seeds, images) differences have mean zero."""
    return _of_one_row(differences).p_value()


def calibration_error(confidence: Array, correct: Array) -> float:
    """Σ_b (n_b / n) |accuracy_b − confidence_b|, over 15 equal bins of the top probability."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, correct - confidence)).sum() / len(bins))


def confidence_auc(error_probability: Array, correct: Array) -> float:
    """The chance that a wrong answer is less confident than a right one, ties counting half.

    NaN where all are right, or all wrong.
    """
    right, wrong = _by_error_probability(error_probability, correct)
    pairs = right.sum() * wrong.sum()
    return float(wrong @ (np.cumsum(right) - right / 2) / pairs) if pairs else np.nan


def accuracy_of_surest(error_probability: Array, correct: Array, share: float) -> float:
    """On that share of the answers. Those tied at the cut all count, each for a part."""
    right, wrong = _by_error_probability(error_probability, correct)
    kept = share * len(error_probability)
    return float(np.interp(kept, np.r_[0, right + wrong].cumsum(), np.r_[0, right].cumsum()) / kept)


def holm(p_values: Array) -> Array:
    """Holm's adjustment: the i-th smallest of m is multiplied by m − i + 1, and kept in order."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _by_error_probability(error_probability: Array, correct: Array) -> tuple[Array, Array]:
    """How many right and how many wrong answers have each error probability, from the least."""
    _, level = np.unique(error_probability, return_inverse=True)
    return np.bincount(level, correct), np.bincount(level, ~correct)


def _of_one_row(scores: Array) -> Estimate:
    return Estimate.of([Term(1.0, np.arange(scores.shape[1]), scores)])
