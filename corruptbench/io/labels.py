"""Labels as people write them down, read as a data set's classes."""

import math
from collections.abc import Sequence

import numpy as np

from corruptbench.images import Array

NO_SUCH_CLASS = -1


def class_indices(labels: Sequence[str], classes: Sequence[str]) -> Array:
    """A label is a class's name or, where no name is a number, its number from 0."""
    # By value, since a column of floats writes 3 as 3.0.
    numbers = {_as_number(name): index for index, name in enumerate(classes)}
    if not any(isinstance(name, float) for name in numbers):
        numbers |= {float(index): index for index in range(len(classes))}
    # An export's CSV has an apostrophe before a label that a spreadsheet would run.
    names = {mark + name: index for mark in ("'", "") for index, name in enumerate(classes)}
    found = {
        label: names.get(label, numbers.get(_as_number(label), NO_SUCH_CLASS))
        for label in set(labels)
    }
    return np.array([found[label] for label in labels], dtype=int)


def _as_number(name: str) -> float | str:
    try:
        return float(name) if math.isfinite(float(name)) else name
    except ValueError:
        return name
