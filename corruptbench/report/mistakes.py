"""Which classes are confused, and the mistakes made with most confidence."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array, grey
from corruptbench.report.results import Results

MOST_CLASSES = 100  # in a matrix
_PAIRS_NAMED, _MISTAKES_SHOWN = 3, 6


class Pair(NamedTuple):
    truth: str
    label: str
    share: float  # of the true class's test images


class Confusion(NamedTuple):
    shares: Array  # of each true class (down), the part given each label (across)
    pairs: list[Pair]  # the largest shares given a wrong label, among all classes


class Mistake(NamedTuple):
    row: str
    image: int
    truth: str
    label: str
    confidence: float
    doubt: float  # the probability left for the true class
    clean: Array
    damaged: Array


def confusion(results: Results, row: str, column: str) -> Confusion:
    """Over all draws."""
    draws, classes = results.runs(row, column), results.data.test.classes
    truth = np.tile(results.rows[row].clean.labels, len(draws))
    labels = np.concatenate([draw.labels for draw in draws])
    codes, counts = np.unique(truth * len(classes) + labels, return_counts=True)
    true, given = np.divmod(codes, len(classes))
    shares = counts / np.bincount(truth)[true]
    side = min(len(classes), MOST_CLASSES)
    matrix, inside = np.zeros((side, side)), (true < side) & (given < side)
    matrix[true[inside], given[inside]] = shares[inside]
    commonest = np.argsort(-shares, kind="stable")
    named = commonest[(true != given)[commonest]][:_PAIRS_NAMED]
    pairs = [Pair(str(classes[true[i]]), str(classes[given[i]]), shares[i]) for i in named]
    return Confusion(matrix, pairs)


def worst_mistakes(results: Results) -> dict[str, list[Mistake]]:
    """For each column, its most confident mistakes in the illustrated rows' first draws.

    Many probabilities round to 1, so ties go to the image whose true class got least.
    """
    found: dict[str, list[Mistake]] = {}
    for row in results.illustrated_rows():
        test, _, _, damaged = results.rows[row.label]
        for column in results.config.columns:
            if not (draws := results.runs(row.label, column.label)):
                continue
            labels = draws[0].labels
            doubts = draws[0].doubt if draws[0].gives_probabilities else np.zeros(len(labels))
            wrong = np.flatnonzero(labels != test.labels)
            worst = wrong[np.argsort(doubts[wrong], kind="stable")[:_MISTAKES_SHOWN]]
            mistakes = found.setdefault(column.label, [])
            for image in worst.tolist():
                names = test.classes[[test.labels[image], labels[image]]].tolist()
                chances = 1 - float(doubts[image]), float(doubts[image])
                pixels = grey(test.take([image]).read())[0], grey(damaged([image]).images)[0]
                mistakes.append(Mistake(row.label, image, names[0], names[1], *chances, *pixels))
    return {column: _worst_distinct(mistakes) for column, mistakes in found.items()}


def _worst_distinct(mistakes: list[Mistake]) -> list[Mistake]:
    by_image: dict[int, Mistake] = {}
    for mistake in sorted(mistakes, key=lambda m: (-m.confidence, m.doubt)):
        by_image.setdefault(mistake.image, mistake)
    return list(by_image.values())[:_MISTAKES_SHOWN]
