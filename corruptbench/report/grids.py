"""The report's tables as rows of plain text, for each format to lay out in its own way."""

from collections.abc import Callable
from typing import NamedTuple

from corruptbench.config.schema import Config
from corruptbench.report.cells import FAILED, Cell, Cells
from corruptbench.report.summary import TOLD_MARK, mean_corruption_errors


class Grid(NamedTuple):
    title: str
    explanation: str
    rows: list[list[str]]  # the header first; the first field of each row is its label


def accuracy_text(cell: Cell) -> str:
    return FAILED if cell.accuracy is None else f"{cell.accuracy:.1f}{TOLD_MARK * cell.told}"


def grid_of(config: Config, cells: Cells, text: Callable[[Cell], str]) -> list[list[str]]:
    header = ["corruption", *(column.label for column in config.columns)]
    body = [[row.label, *(text(cells[row.label, c]) for c in header[1:])] for row in config.rows]
    return [header, *body]


def accuracy_grid(config: Config, cells: Cells) -> Grid:
    rows = grid_of(config, cells, accuracy_text)
    explanation = "Percent of the test images labelled correctly."
    if errors := mean_corruption_errors(config, cells):
        rows.append(["mCE", *(_number(errors.get(label), ".1f") for label in rows[0][1:])])
        explanation += f" mCE is the mean corruption error, with {config.baseline} at 100."
    return Grid("Accuracy", explanation, rows)


def detail_grids(config: Config, cells: Cells) -> list[Grid]:
    """Each further measure that some cell has, without the rows and columns that lack it."""
    measures: list[tuple[str, str, Callable[[Cell], str]]] = [
        (
            "Intervals",
            "Wilson's 95% interval. Repeats damage the same images again, so they add none.",
            lambda c: "" if c.accuracy is None else f"{c.ci_low:.1f} to {c.ci_high:.1f}",
        ),
        (
            "Against the published figures",
            f"The figure in {config.published.source}, and the verdict on ours "
            f"(tolerance {config.published.tolerance:g} points).",
            lambda c: "" if c.published is None else f"{c.published:g} {c.verdict}",
        ),
        (
            "Against the best column",
            "p of a paired t test on per-image differences from the row's best column, with "
            "Holm's correction over all pairs of columns.",
            _p_text if len(config.columns) > 1 else lambda c: "",
        ),
        (
            "Calibration",
            "Expected calibration error of the top probability; 0 is best.",
            lambda c: _number(c.calibration_error, ".3f"),
        ),
        (
            "Restoration",
            "PSNR of the restored against the clean images, in dB.",
            lambda c: _number(c.psnr, ".1f"),
        ),
        (
            "Finding the damage",
            "Area under the ROC curve of the per-pixel score against the true mask, averaged over "
            "the images; 0.5 is chance.",
            lambda c: _number(c.mask_auc, ".3f"),
        ),
    ]
    grids = (
        Grid(title, explanation, _without_blanks(grid_of(config, cells, text)))
        for title, explanation, text in measures
    )
    return [grid for grid in grids if len(grid.rows) > 1]


def _p_text(cell: Cell) -> str:
    if cell.p_against_best is None:
        return "" if cell.accuracy is None else "best"
    return "under 0.001" if cell.p_against_best < 0.001 else f"{cell.p_against_best:.3f}"


def _number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def _without_blanks(rows: list[list[str]]) -> list[list[str]]:
    header, body = rows[0], [row for row in rows[1:] if any(row[1:])]
    kept = [0] + [index for index in range(1, len(header)) if any(row[index] for row in body)]
    return [[row[index] for index in kept] for row in [header, *body]]
