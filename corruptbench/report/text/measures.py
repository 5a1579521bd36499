"""The measures beside accuracy, each as a grid that says what it means."""

from collections.abc import Callable

import numpy as np

from corruptbench.config.schema import Config
from corruptbench.report.analysis.cells import Cell, Cells
from corruptbench.report.analysis.standings import standings
from corruptbench.report.analysis.summary import scored_rows
from corruptbench.report.text.grids import Grid, filled_grids
from corruptbench.report.wording import p_text

_FEWEST_ERRORS = 20


def measure_grids(config: Config, cells: Cells) -> list[Grid]:
    """Those that some cell has."""
    rivals = standings(cells)

    def against_best(cell: Cell) -> str:
        if cell.p_against_best is None:
            return "highest" * ((cell.corruption, cell.method) in rivals)
        return p_text(cell.p_against_best)

    def grids(field: str, style: str, title: str, explanation: str) -> list[Grid]:
        return filled_grids(cells, title, explanation, lambda c: _text(getattr(c, field), style))

    calibration = grids(
        "calibration_error",
        ".3f",
        "Calibration",
        "Expected calibration error: how far the probability given to a label is from the share "
        "of such labels that are right. 0 is best.",
    )
    ranking = grids(
        "confidence_auc",
        ".3f",
        "Knowing its mistakes",
        "The chance that a right answer has a higher probability than a wrong one (the area under "
        "the ROC curve); 0.5 is chance and 1 is perfect. The mean is over the rows with at least "
        f"{_FEWEST_ERRORS} mistakes.",
    )
    scored = {row.label for row in scored_rows(config)}
    restoration = grids(
        "psnr",
        ".1f",
        "Restoration",
        "PSNR (peak signal-to-noise ratio) of the restored images against the test images "
        "before any row's corruption. In dB; 3 more is half the squared error."
        + " The mean is over the damaged rows."
        * bool(scored),
    )

    def psnr_if_scored(cell: Cell) -> float | None:
        return cell.psnr if cell.corruption in scored else None

    return [
        *filled_grids(
            cells,
            "Against the best column",
            "The p-value of a paired test against the row's highest, with Holm's correction over "
            "all pairs of columns. A small one says that the difference is more than chance.",
            against_best,
        ),
        *grids(
            "seed_sd",
            ".2f",
            "Spread between trainings",
            "The standard deviation of the accuracy over the training seeds, in points.",
        ),
        *(_with_mean(grid, cells, lambda cell: cell.calibration_error) for grid in calibration),
        *(_with_mean(grid, cells, _auc_if_steady) for grid in ranking),
        *grids(
            "accuracy_at_80",
            ".1f",
            "The surest 80%",
            "Accuracy in percent, without the fifth of the images that it was least sure of.",
        ),
        *(_with_mean(grid, cells, psnr_if_scored, ".1f") for grid in restoration),
        *grids(
            "mask_auc",
            ".3f",
            "Finding the damage",
            "Area under the ROC curve of the per-pixel score against the true mask, averaged over "
            "the images; 0.5 is chance and 1 is perfect.",
        ),
    ]


def _auc_if_steady(cell: Cell) -> float | None:
    errors = (cell.n or 0) * (1 - (cell.accuracy or 0) / 100)
    return cell.confidence_auc if round(errors, 6) >= _FEWEST_ERRORS else None


def _with_mean(
    grid: Grid, cells: Cells, value: Callable[[Cell], float | None], style: str = ".3f"
) -> Grid:
    line = ["mean"]
    for column in grid.rows[0][1:]:
        own = [v for c in cells.values() if c.method == column and (v := value(c)) is not None]
        line.append(_text(float(np.mean(own)) if own else None, style))
    return grid._replace(rows=[*grid.rows, line]) if any(line[1:]) else grid


def _text(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)
