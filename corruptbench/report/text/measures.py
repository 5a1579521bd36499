"""The measures beside accuracy, each as a grid that says what it means."""

from collections.abc import Callable
from statistics import fmean

from corruptbench.config.schema import Config
from corruptbench.report.analysis.cells import Cell, Cells
from corruptbench.report.analysis.standings import standings
from corruptbench.report.analysis.summary import scored_rows
from corruptbench.report.text.grids import Grid, filled_grids
from corruptbench.report.text.wording import p_text

_FEWEST_ERRORS = 20
_EXPLANATIONS = {
    "Against the best column": "The p-value of a paired test against the row's highest, with "
    "Holm's correction over all pairs of columns. A small one says that the difference is more "
    "than chance.",
    "Spread between trainings": "The standard deviation of the accuracy over the training seeds, "
    "in points.",
    "Calibration": "Expected calibration error: how far the probability given to a label is from "
    "the share of such labels that are right. 0 is best.",
    "Knowing its mistakes": "The chance that a right answer has a higher probability than a wrong "
    "one (the area under the ROC curve); 0.5 is chance and 1 is perfect. The mean is over the rows "
    f"with at least {_FEWEST_ERRORS} mistakes.",
    "The surest 80%": "Accuracy in percent, without the fifth of the images that it was least "
    "sure of.",
    "Restoration": "PSNR (peak signal-to-noise ratio) of the restored images against the test "
    "images before any row's corruption. In dB; 3 more is half the squared error. A mean is over "
    "the damaged rows.",
    "Finding the damage": "Area under the ROC curve of the per-pixel score against the true mask, "
    "averaged over the images; 0.5 is chance and 1 is perfect.",
}


def measure_grids(config: Config, cells: Cells) -> list[Grid]:
    """Those that some cell has."""
    rivals, scored = standings(cells), {row.label for row in scored_rows(config)}

    def against_best(cell: Cell) -> str:
        if cell.p_against_best is None:
            return "highest" * ((cell.corruption, cell.method) in rivals)
        return p_text(cell.p_against_best)

    title = "Against the best column"
    return [
        *filled_grids(cells, title, _EXPLANATIONS[title], against_best),
        *_grids(cells, "Spread between trainings", "seed_sd", ".2f"),
        *_grids(cells, "Calibration", "calibration_error", ".3f", lambda cell: True),
        *_grids(cells, "Knowing its mistakes", "confidence_auc", ".3f", _has_enough_errors),
        *_grids(cells, "The surest 80%", "accuracy_at_80", ".1f"),
        *_restoration(cells, lambda cell: cell.corruption in scored),
        *_grids(cells, "Finding the damage", "mask_auc", ".3f"),
    ]


def _restoration(cells: Cells, in_mean: Callable[[Cell], bool]) -> list[Grid]:
    """The unrepaired images' PSNR comes first: once, unless columns were given other pixels."""
    grids = _grids(cells, "Restoration", "psnr", ".1f", in_mean)
    for grid in _grids(cells, "Restoration", "psnr_unrepaired", ".1f", in_mean):
        labels, *columns = zip(*grid.rows, strict=True)
        distinct = {column[1:]: column[0] for column in reversed(columns)}
        for figures, method in distinct.items():
            by_row = dict(zip(labels[1:], figures, strict=True))
            header, *body = grids[0].rows
            header.insert(1, "unrepaired" + f", as {method} saw it" * (len(distinct) > 1))
            for row in body:
                row.insert(1, by_row.get(row[0], ""))
    return grids


def _grids(
    cells: Cells, title: str, field: str, style: str, in_mean: Callable[[Cell], bool] | None = None
) -> list[Grid]:
    """One field of the cells, over a line with the mean of those that are `in_mean`."""
    values = {c: value for c in cells.values() if (value := c._asdict()[field]) is not None}
    texts = {cell: format(value, style) for cell, value in values.items()}
    grids = filled_grids(cells, title, _EXPLANATIONS[title], lambda cell: texts.get(cell, ""))
    if counted := [cell for cell in values if in_mean and in_mean(cell)]:
        by_column = ([values[c] for c in counted if c.method == m] for m in grids[0].rows[0][1:])
        grids[0].rows.append(["mean", *(format(fmean(v), style) if v else "" for v in by_column)])
    return grids


def _has_enough_errors(cell: Cell) -> bool:
    return round((cell.n or 0) * (1 - (cell.accuracy or 0) / 100), 6) >= _FEWEST_ERRORS
