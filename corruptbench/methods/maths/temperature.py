"""Temperature scaling (Guo et al., 2017): probabilities from scores, with their order kept."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from corruptbench.images import Array

_BOUNDS = 1e-3, 1e3


def fit_temperature(scores: Array, labels: Array) -> float:
    """The T for which softmax(scores / T) best predicts held-out `labels`; 1 if there are none.

    As in Platt (1999), each of the n labels is trusted only (n + 1) / (n + 2). Otherwise a
    held-out set without one mistake would drive T to zero.
    """
    count, classes = scores.shape
    if count == 0 or classes < 2:
        return 1.0
    doubt = 1 / (count + 2)
    targets = np.where(labels[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))

    def cross_entropy(log_temperature: float) -> float:
        return -float((targets * log_softmax(scores / np.exp(log_temperature), axis=1)).sum())

    return float(np.exp(minimize_scalar(cross_entropy, bounds=np.log(_BOUNDS)).x))
