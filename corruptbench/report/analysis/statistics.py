"""Intervals, calibration and paired tests."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

from corruptbench.images import Array

_Z_95 = 1.959963984540054
_CALIBRATION_BINS = 15
_SMALLEST_P = 1e-100  # Student's quantiles are not reliable beyond it


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval (p + z²/2n ± z √(p(1 − p)/n + z²/4n²)) / (1 + z²/n)."""
    pull = _Z_95**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (float((share + pull / 2 + sign * half) / (1 + pull)) for sign in (-1, 1))
    return max(0.0, low), min(1.0, high)


def accuracy_interval(scores: Array) -> tuple[float, float]:
    """The 95% interval for the mean of (seeds, images) scores, over other images and trainings.

    Each side is √(w² + (t s / √S)²) long, where w is that side of Wilson's interval, s is the
    deviation of the S seeds' accuracies, and t is Student's quantile for S − 1 degrees of freedom.
    """
    share, (seeds, count) = float(scores.mean()), scores.shape
    low, high = wilson_interval(share, count)
    if seeds == 1:
        return low, high
    training = stdtrit(seeds - 1, 0.975) * _standard_error(scores.mean(axis=1))
    below, above = np.hypot([share - low, high - share], training).tolist()
    return max(0.0, share - below), min(1.0, share + above)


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


def paired_p_value(differences: Array) -> float:
    """The two-sided test that (seeds, images) differences have mean zero.

    With one seed it is the paired t test. With more it is the level p at which the mean equals
    √((t_p e_images)² + (t_p e_seeds)²), each standard error e with its own Student's quantile.
    """
    by_image, by_seed = differences.mean(axis=0), differences.mean(axis=1)
    p_value = _t_test(by_image)
    if np.ptp(by_seed) < 1e-12 or p_value == 1:
        return p_value
    freedom = np.array([len(by_image), len(by_seed)]) - 1
    errors = np.array([_standard_error(by_image), _standard_error(by_seed)])

    def excess(log_p: float) -> float:
        return np.hypot(*stdtrit(freedom, np.exp(log_p) / 2) * errors) - abs(by_seed.mean())

    least = np.log(max(p_value, _t_test(by_seed), _SMALLEST_P))
    return float(np.exp(brentq(excess, least, 0) if excess(least) > 0 > excess(0) else least))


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


def _t_test(differences: Array) -> float:
    count = len(differences)
    if count < 2 or not differences.any():
        return 1.0
    error = _standard_error(differences)
    if error == 0:  # every image favours one side equally: the sign test is exact here
        return float(2.0 ** (1 - count))
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / error))


def _standard_error(values: Array) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))
