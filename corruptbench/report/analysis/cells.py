"""One cell of the table: its accuracy, its verdict, and its other measures."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from corruptbench.config.published import Published
from corruptbench.config.schema import Column, Config, Row
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.report.analysis import statistics
from corruptbench.report.analysis.differences import compared
from corruptbench.report.results import Results

MATCHES, ABOVE, BELOW, NOT_COMPARABLE = "matches", "above", "below", "not comparable"
FAILED = "failed"


class Cell(NamedTuple):
    """The fields are the columns of cells.csv, so a new one goes last. None is an empty field."""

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
    seed_sd: float | None = None
    confidence_auc: float | None = None
    accuracy_at_80: float | None = None
    psnr_unrepaired: float | None = None


Cells = dict[tuple[str, str], Cell]  # by row and column, row by row


def measure(results: Results) -> Cells:
    cells = {}
    for row in results.config.rows:
        p_values = _against_best(results, row)
        for column in results.config.columns:
            cells[row.label, column.label] = _cell(results, row, column, p_values.get(column.label))
    return cells


def accuracies(cells: Cells) -> dict[tuple[str, str], float]:
    """Of the cells that did not fail."""
    return {name: cell.accuracy for name, cell in cells.items() if cell.accuracy is not None}


def judge_claims(config: Config, accuracies: Mapping[tuple[str, str], float]) -> dict[str, bool]:
    """Whether each holds. A claim that names a cell which `accuracies` lack is left out."""
    return {
        claim: all(pair.holds(accuracies) for pair in pairs)
        for claim, pairs in config.claims.items()
        if all(pair.higher in accuracies and pair.lower in accuracies for pair in pairs)
    }


def verdict(published: Published, row: str, column: str, accuracy: float) -> str | None:
    if published.not_comparable:
        return NOT_COMPARABLE
    figure, gap = published.figure(row, column), published.gap(row, column)
    if figure is None:
        return None
    difference = lead_over(figure, accuracy)
    if abs(difference) <= published.tolerance and not (gap and gap.covers(difference)):
        return MATCHES
    return ABOVE if difference > 0 else BELOW


def lead_over(figure: float, accuracy: float) -> float:
    """In points, between the figures as cells.csv shows them."""
    return round(round(accuracy, 2) - figure, 2)


def _against_best(results: Results, row: Row) -> dict[str, float]:
    """Each other column's p against the row's best."""
    differences = compared(results, [row])
    columns = dict.fromkeys(column for pair in differences for column in pair)
    best = max(columns, key=lambda c: results.correct(row.label, c).mean(), default=None)
    return {first: found.p for (first, second), found in differences.items() if second == best}


def _cell(results: Results, row: Row, column: Column, p_value: float | None) -> Cell:
    published, name = results.config.published, (row.label, column.label)
    figure, told = published.figure(*name), column.is_told(row)
    if name in results.failures:
        return Cell(*name, published=figure, verdict=FAILED, told=told)
    scores, runs = results.correct_by_seed(*name), results.runs(*name)
    (seeds, count), accuracy = scores.shape, 100 * float(scores.mean())
    low, high = statistics.accuracy_interval(scores)
    squared_error = _mean_of_finite([run.squared_error for run in runs])
    unrepaired_error = _mean_of_finite([run.unrepaired_error for run in runs])
    return Cell(
        *name,
        accuracy=accuracy,
        ci_low=100 * low,
        ci_high=100 * high,
        n=count,
        published=figure,
        verdict=verdict(published, *name, accuracy),
        ms_per_image=_mean_of_finite([np.array([1000 * run.seconds / count]) for run in runs]),
        told=told,
        p_against_best=p_value,
        psnr=None if squared_error is None else _psnr(squared_error),
        psnr_unrepaired=_psnr(unrepaired_error) if unrepaired_error else None,
        mask_auc=_mean_of_finite([run.mask_auc for run in runs]),
        seed_sd=100 * float(scores.mean(axis=1).std(ddof=1)) if seeds > 1 else None,
        **_confidence_measures(results, *name),
    )


def _confidence_measures(results: Results, row: str, column: str) -> dict[str, Any]:
    """Each training is measured alone, since one's overconfidence must not cancel another's."""
    if not all(run.gives_probabilities for run in results.runs(row, column)):
        return {}
    truth, by_seed = results.rows[row].clean.labels, []
    for draws in results.predictions[row, column]:
        errors = np.concatenate([draw.error_probability for draw in draws]).astype(float)
        right = np.concatenate([draw.labels == truth for draw in draws])
        calibration = statistics.calibration_error(1 - errors, right)
        surest = 100 * statistics.accuracy_of_surest(errors, right, 0.8)
        by_seed.append((calibration, statistics.confidence_auc(errors, right), surest))
    means = (_mean_of_finite([measure]) for measure in np.array(by_seed).T)
    return dict(zip(("calibration_error", "confidence_auc", "accuracy_at_80"), means, strict=True))


def _psnr(squared_error: float) -> float:
    """From the mean over all images, so that one perfect image is not infinite."""
    return float(10 * np.log10((WHITE - BLACK) ** 2 / max(squared_error, 1e-12)))


def _mean_of_finite(arrays: list[Array]) -> float | None:
    values = np.concatenate(arrays)
    values = values[np.isfinite(values)]
    return float(values.mean()) if len(values) else None
