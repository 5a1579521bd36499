"""Noticing, from its answers, that a frozen column has the classes in another order."""

import numpy as np

from corruptbench.columns.base import NO_CLASS
from corruptbench.images import Array

_FEWEST_IMAGES_A_CLASS = 5  # with fewer, some order fits any answers
_PLAIN_GAIN = 0.1  # of accuracy
_NAMED = 20


def misordered(truth: Array, labels: Array, classes: Array) -> str | None:
    """A sentence that names the order which fits, if one fits plainly better than the given."""
    count = len(classes)
    if len(truth) < _FEWEST_IMAGES_A_CLASS * count:
        return None
    answered = labels != NO_CLASS
    pairs = np.bincount(labels[answered] * count + truth[answered], minlength=count**2)
    pairs = pairs.reshape(count, count)
    given = np.trace(pairs) / len(truth)
    if pairs.max(axis=1).sum() / len(truth) < given + _PLAIN_GAIN:
        return None
    from scipy.optimize import linear_sum_assignment

    _, order = linear_sum_assignment(pairs, maximize=True)
    best = pairs[np.arange(count), order].sum() / len(truth)
    # Guesses fit some order a little better too; a real network then gets most of them right.
    if best < max(given + _PLAIN_GAIN, 0.5 + 0.5 / count):
        return None
    names = ", ".join(classes[order][:_NAMED].tolist()) + (", ..." if count > _NAMED else "")
    return (
        f"Its class order seems wrong: it scores {100 * given:.1f}, and would score "
        f"{100 * best:.1f} if its answers meant [{names}]. State a network's order with `classes`."
    )
