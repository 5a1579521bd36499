"""The report's one test of two columns, for a row, a family and the overall mean alike."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from corruptbench.config.schema import Row
from corruptbench.report.analysis.means import Difference, paired_difference
from corruptbench.report.analysis.statistics import holm
from corruptbench.report.results import Results

LEVEL = 0.05

Differences = dict[tuple[str, str], Difference]  # by two columns: the second less the first


def compared(results: Results, rows: Sequence[Row]) -> Differences:
    """Every ordered pair of the columns that answered all of `rows`.

    Each p has Holm's correction over the pairs, since a reader picks the pair after seeing them.
    """
    key = compared, *(row.label for row in rows)
    return results.once(key, lambda: _compared(results, rows))


def _compared(results: Results, rows: Sequence[Row]) -> Differences:
    pairs = combinations([column.label for column in results.config.columns], 2)
    raw = {pair: found for pair in pairs if (found := paired_difference(results, rows, *pair))}
    corrected = holm(np.array([difference.p for difference in raw.values()])).tolist()
    differences = {}
    for ((first, second), (value, low, high, _)), p in zip(raw.items(), corrected, strict=True):
        differences[first, second] = Difference(value, low, high, p)
        differences[second, first] = Difference(-value, -high, -low, p)
    return differences
