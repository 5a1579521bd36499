"""Means over rows and differences between them, in points, with their 95% intervals.

Rows may hold the same test images, other ones, or some of each, as under a `budget`.
Each function gives None if a cell that it needs has failed.
"""

from collections.abc import Sequence
from typing import NamedTuple

from corruptbench.config.schema import Row
from corruptbench.report.analysis.statistics import Estimate, Term
from corruptbench.report.results import Results


class Accuracy(NamedTuple):
    value: float
    low: float
    high: float


class Difference(NamedTuple):
    value: float
    low: float
    high: float
    p: float  # two-sided, and not corrected for other tests


def mean_accuracy(results: Results, rows: Sequence[Row], column: str) -> Accuracy | None:
    """Every row counts alike. For one row it is the cell's own figure and interval."""
    if (terms := _terms(results, rows, column)) is None:
        return None
    estimate = Estimate.of(terms)
    low, high = estimate.share_interval(estimate.images if len(rows) == 1 else None)
    return Accuracy(100 * estimate.value, 100 * low, 100 * high)


def paired_difference(
    results: Results, rows: Sequence[Row], first: str, second: str
) -> Difference | None:
    """The second column's mean less the first's, image by image."""
    before, after = (_terms(results, rows, column) for column in (first, second))
    if before is None or after is None:
        return None
    pairs = zip(before, after, strict=True)
    return _difference([b._replace(scores=b.scores - a.scores) for a, b in pairs])


def drop(results: Results, clean: Row, rows: Sequence[Row], column: str) -> Difference | None:
    """The column's accuracy on `clean` less its mean over `rows`."""
    before, after = _terms(results, [clean], column), _terms(results, rows, column)
    if before is None or after is None:
        return None
    return _difference(before + [term._replace(weight=-term.weight) for term in after])


def _terms(results: Results, rows: Sequence[Row], column: str) -> list[Term] | None:
    labels = [row.label for row in rows]
    if any((label, column) not in results.predictions for label in labels):
        return None
    return [
        Term(1 / len(rows), results.rows[label].positions, results.correct_by_seed(label, column))
        for label in labels
    ]


def _difference(terms: list[Term]) -> Difference:
    estimate = Estimate.of(terms)
    low, high = estimate.difference_interval()
    return Difference(100 * estimate.value, 100 * low, 100 * high, estimate.p_value())
