"""Any two columns, row by row, with the paired test."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.report.analysis import statistics
from corruptbench.report.analysis.cells import Cells, pair_p_values
from corruptbench.report.analysis.repairs import unrepaired
from corruptbench.report.analysis.standings import LEVEL
from corruptbench.report.analysis.summary import scored_rows
from corruptbench.report.results import Results
from corruptbench.report.text.grids import accuracy_text
from corruptbench.report.text.wording import counted, p_text


class Pair(NamedTuple):
    """One column against another, as the page's text."""

    sentence: str
    lines: list[tuple[str, str, str]]  # for each row: the difference, its p, and the outcome


class Comparison(NamedTuple):
    accuracies: list[list[str]]  # by column, then by row
    pairs: dict[str, Pair]  # by the two columns' places, as in "2 0"
    first: tuple[int, int]  # shown until the reader chooses


def comparison(results: Results, cells: Cells) -> Comparison | None:
    config = results.config
    rows, columns = [row.label for row in config.rows], [c.label for c in config.columns]
    if len(columns) < 2:
        return None
    raw = [pair_p_values(results, row) for row in rows]
    accuracy = np.array([[cells[r, c].accuracy for r in rows] for c in columns], dtype=float)
    pairs = {}
    for a, b in combinations(range(len(columns)), 2):
        p_values = np.array([of_row.get((columns[a], columns[b]), np.nan) for of_row in raw])
        known = ~np.isnan(p_values)
        p_values[known] = statistics.holm(p_values[known])
        for this, other in (a, b), (b, a):
            gains = accuracy[this] - accuracy[other]
            pairs[f"{this} {other}"] = _pair(columns[this], columns[other], gains, p_values)
    scored = [rows.index(row.label) for row in scored_rows(config) or config.rows]
    best, second = np.argsort(-np.nan_to_num(accuracy[:, scored]).mean(axis=1), kind="stable")[:2]
    if plain := unrepaired(config, config.columns[best]):
        second = columns.index(plain.label)
    texts = [[accuracy_text(cells[row, column]) for row in rows] for column in columns]
    return Comparison(texts, pairs, (int(best), int(second)))


def _pair(this: str, other: str, gains: Array, p_values: Array) -> Pair:
    lines = [_line(gain, p_value) for gain, p_value in zip(gains, p_values, strict=True)]
    outcomes = [outcome for _, _, outcome in lines]
    better, worse, tied = map(outcomes.count, ("better", "worse", "tie"))
    sentence = (
        f"{this} is better than {other} on {counted(better, 'row') if better else 'no row'}, "
        f"worse on {worse or 'none'}, and tied on {tied or 'none'}."
    )
    return Pair(sentence, lines)


def _line(gain: float, p_value: float) -> tuple[str, str, str]:
    if np.isnan(p_value):
        return "", "", "failed"
    outcome = "tie" if p_value >= LEVEL else "better" if gain > 0 else "worse"
    return f"{gain:+z.1f}".replace("-", "−"), p_text(p_value), outcome
