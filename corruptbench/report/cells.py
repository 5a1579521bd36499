"""One cell of the table: its accuracy, its verdict, and its other measures."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from corruptbench.columns.predictions import Predictions, join
from corruptbench.config.published import Published
from corruptbench.config.schema import Column, Row
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.report import statistics
from corruptbench.report.results import Results

MATCHES, ABOVE, BELOW, NOT_COMPARABLE = "matches", "above", "below", "not comparable"
FAILED = "failed"


@dataclass(frozen=True)
class Cell:
    """The fields are the columns of cells.csv. None is an empty field."""

    corruption: str
    method: str
    accuracy: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    n: int | None = None
    published: float | None = None
    verdict: str | None = None
    ms_per_image: float | None = None
    told: bool = False
    p_against_best: float | None = None
    calibration_error: float | None = None
    psnr: float | None = None
    mask_auc: float | None = None


Cells = dict[tuple[str, str], Cell]  # by row and column, row by row


def measure(results: Results) -> Cells:
    cells = {}
    for row in results.config.rows:
        p_values = _against_best(results, row)
        for column in results.config.columns:
            cells[row.label, column.label] = _cell(results, row, column, p_values.get(column.label))
    return cells


def verdict(published: Published, row: str, column: str, accuracy: float) -> str | None:
    if published.not_comparable:
        return NOT_COMPARABLE
    figure = published.accuracy.get(row, {}).get(column)
    if figure is None:
        return None
    difference = round(round(accuracy, 2) - figure, 2)  # as cells.csv shows it
    if abs(difference) <= published.tolerance and column not in published.gaps.get(row, {}):
        return MATCHES
    return ABOVE if difference > 0 else BELOW


def count_verdicts(cells: Iterable[Cell], published: Published) -> str:
    cells = list(cells)
    counts = Counter(cell.verdict for cell in cells)
    gaps = Counter(cell.verdict for cell in cells if is_declared_gap(cell, published))
    words = [
        f"{counts[name]} {name}" + (f" ({gaps[name]} declared)" if gaps[name] else "")
        for name in (MATCHES, ABOVE, BELOW)
        if counts.keys() & {MATCHES, ABOVE, BELOW}
    ]
    rarer = {NOT_COMPARABLE: NOT_COMPARABLE, None: "with no published figure", FAILED: FAILED}
    words += [f"{counts[name]} {word}" for name, word in rarer.items() if counts[name]]
    return f"{len(cells)} cell{'s' * (len(cells) != 1)}: {', '.join(words)}"


def is_declared_gap(cell: Cell, published: Published) -> bool:
    declared = published.gaps.get(cell.corruption, {})
    return cell.verdict in (ABOVE, BELOW) and cell.method in declared


def _cell(results: Results, row: Row, column: Column, p_value: float | None) -> Cell:
    published, name = results.config.published, (row.label, column.label)
    figure = published.accuracy.get(row.label, {}).get(column.label)
    if name in results.failures:
        return Cell(*name, published=figure, verdict=FAILED, told=column.is_told(row))
    correct, draws = results.correct(*name), results.runs(*name)
    accuracy, pooled = float(correct.mean()), join(draws)
    low, high = statistics.wilson_interval(accuracy, len(correct))
    scored = pooled.mask_auc[~np.isnan(pooled.mask_auc)]
    return Cell(
        *name,
        accuracy=100 * accuracy,
        ci_low=100 * low,
        ci_high=100 * high,
        n=len(correct),
        published=figure,
        verdict=verdict(published, *name, 100 * accuracy),
        ms_per_image=None
        if np.isnan(pooled.seconds)
        else 1000 * pooled.seconds / len(pooled.labels),
        told=column.is_told(row),
        p_against_best=p_value,
        calibration_error=_calibration_error(
            pooled, np.tile(results.rows[row.label].clean.labels, len(draws))
        ),
        psnr=_psnr(pooled),
        mask_auc=float(scored.mean()) if len(scored) else None,
    )


def _calibration_error(predictions: Predictions, truth: Array) -> float | None:
    if not predictions.gives_probabilities:
        return None
    return statistics.calibration_error(predictions.confidence, predictions.labels == truth)


def _psnr(predictions: Predictions) -> float | None:
    """From the mean squared error over all images, so one perfect image is not infinite."""
    errors = predictions.squared_error[np.isfinite(predictions.squared_error)]
    if not len(errors):
        return None
    error = max(float(errors.mean()), 1e-12)
    return float(10 * np.log10((WHITE - BLACK) ** 2 / error))


def _against_best(results: Results, row: Row) -> dict[str, float]:
    """Each other column's p against the row's best.

    Holm's correction runs over all pairs of columns, because the best was picked from the data.
    """
    correct = {c: results.correct(r, c) for r, c in results.predictions if r == row.label}
    pairs = list(combinations(correct, 2))
    if not pairs:
        return {}
    raw = np.array([statistics.paired_p_value(correct[a] - correct[b]) for a, b in pairs])
    best = max(correct, key=lambda column: correct[column].mean())
    return {
        (b if a == best else a): float(p_value)
        for (a, b), p_value in zip(pairs, statistics.holm(raw), strict=True)
        if best in (a, b)
    }
