"""Intervals, calibration and paired tests."""

import numpy as np
from scipy.special import stdtr

from corruptbench.images import Array

_Z_95 = 1.959963984540054
_CALIBRATION_BINS = 15


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval (p + z²/2n ± z √(p(1 − p)/n + z²/4n²)) / (1 + z²/n)."""
    pull = _Z_95**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (float((share + pull / 2 + sign * half) / (1 + pull)) for sign in (-1, 1))
    return max(0.0, low), min(1.0, high)


def calibration_error(confidence: Array, correct: Array) -> float:
    """Σ_b (n_b / n) |accuracy_b − confidence_b|, over 15 equal bins of the top probability."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, correct - confidence)).sum() / len(bins))


def paired_p_value(differences: Array) -> float:
    """The two-sided paired t test that the per-image differences have mean zero."""
    count = len(differences)
    if count < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / np.sqrt(count)
    if error == 0:  # every image favours one side equally: the sign test is exact here
        return float(2.0 ** (1 - count))
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / error))


def holm(p_values: Array) -> Array:
    """Holm's adjustment: the i-th smallest of m is multiplied by m − i + 1, and kept in order."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
