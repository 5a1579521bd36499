"""Which classes are confused, and the mistakes made with most confidence."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.report.results import Results

MOST_CLASSES = 12  # in a matrix
_PAIRS_NAMED = 5


class Pair(NamedTuple):
    truth: str
    label: str
    share: float  # of the true class's test images


class Confusion(NamedTuple):
    classes: list[str]  # all of them, or else those of the commonest mistakes
    shares: Array  # of each true class (down), the part given each label (across)
    pairs: list[Pair]  # the commonest mistakes, among all classes


class Labelled(NamedTuple):
    """One image of a row, as a column's first training labelled its first draw."""

    truth: str
    label: str
    right: bool
    error_probability: float | None


def confusion(results: Results, row: str, column: str) -> Confusion:
    """Over all seeds and draws. Only the pairs that occur are counted, however many classes."""
    runs, clean = results.runs(row, column), results.rows[row].clean
    truth, given = np.tile(clean.labels, len(runs)), np.concatenate([run.labels for run in runs])
    sizes, base = np.bincount(truth), len(clean.classes) + 1
    codes, counts = np.unique(truth * base + given % base, return_counts=True)
    order = np.lexsort((-counts / sizes[codes // base], -counts))
    true, label = np.divmod(codes[order], base)
    shares, wrong = counts[order] / sizes[true], np.flatnonzero(true != label)

    involved = np.concatenate([np.column_stack([true, label])[wrong].ravel(), true, range(base)])
    first_met = dict.fromkeys(involved[involved < len(clean.classes)].tolist())
    kept = np.sort(list(first_met)[:MOST_CLASSES])
    inside = np.isin(true, kept) & np.isin(label, kept)
    matrix = np.zeros((len(kept), len(kept)))
    down, across = np.searchsorted(kept, [true[inside], label[inside]])
    matrix[down, across] = shares[inside]
    pairs = [
        Pair(_name(clean.classes, true[i]), _name(clean.classes, label[i]), float(shares[i]))
        for i in wrong[:_PAIRS_NAMED]
    ]
    return Confusion(clean.classes[kept].tolist(), matrix, pairs)


def worst_mistakes(results: Results, row: str, column: str, most: int) -> list[int]:
    """The most confident wrong labels; the first ones, where a column gives labels only.

    Those whose restoration was kept come first, so that it can be shown.
    """
    run = results.runs(row, column)[0]
    wrong = run.surest_mistakes(results.rows[row].clean.labels)
    if run.restores:
        wrong = wrong[np.argsort(~run.is_shown[wrong], kind="stable")]
    return wrong[:most].tolist()


def only_right(results: Results, row: str, column: str, other: str) -> Array:
    """The images that `column` labels correctly and `other` does not, in the first draw."""
    ours, theirs = results.runs(row, column), results.runs(row, other)
    if not (ours and theirs):
        return np.empty(0, int)
    truth = results.rows[row].clean.labels
    return np.flatnonzero((ours[0].labels == truth) & (theirs[0].labels != truth))


def labelled(results: Results, row: str, column: str, image: int) -> Labelled:
    run, clean = results.runs(row, column)[0], results.rows[row].clean
    truth, label = clean.labels[image], run.labels[image]
    error_probability = float(run.error_probability[image]) if run.gives_probabilities else None
    names = _name(clean.classes, truth), _name(clean.classes, label)
    return Labelled(*names, bool(truth == label), error_probability)


def _name(classes: Array, index: int) -> str:
    """A column may answer with a class that the data set lacks."""
    return str(classes[index]) if 0 <= index < len(classes) else "another class"
