"""The report's tables as rows of plain text, for each format to lay out in its own way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from corruptbench.config.published import Published
from corruptbench.config.schema import Config
from corruptbench.report.cells import FAILED, Cell, Cells, is_declared_gap
from corruptbench.report.summary import TOLD_MARK, mean_corruption_errors

_Measure = tuple[str, str, Callable[[Cell], str]]  # a title, an explanation, and a cell's text


class Grid(NamedTuple):
    title: str
    explanation: str
    rows: list[list[str]]  # the header first; the first field of each row is its label
    best: frozenset[tuple[int, int]] = frozenset()  # the places in `rows` to set in bold


def accuracy_text(cell: Cell, decimals: int = 1) -> str:
    if cell.accuracy is None:
        return FAILED
    return f"{cell.accuracy:.{decimals}f}{TOLD_MARK * cell.told}"


def beside_published(cell: Cell, decimals: int = 1) -> str:
    figure = "" if cell.published is None else f" ({cell.published:g})"
    return accuracy_text(cell, decimals) + figure


def verdict_text(cell: Cell, published: Published) -> str:
    return (cell.verdict or "") + ", known gap" * is_declared_gap(cell, published)


def grid_of(config: Config, cells: Cells, text: Callable[[Cell], str]) -> list[list[str]]:
    header = ["corruption", *(column.label for column in config.columns)]
    body = [[row.label, *(text(cells[row.label, c]) for c in header[1:])] for row in config.rows]
    return [header, *body]


def best_places(
    rows: Sequence[str], columns: Sequence[str], cells: Cells
) -> frozenset[tuple[int, int]]:
    """Where each row's highest accuracy is, if it has rivals. The labels are at place 0."""
    places = set()
    for line, row in enumerate(rows, 1):
        accuracies = enumerate((cells[row, column].accuracy for column in columns), 1)
        known = {place: round(value, 2) for place, value in accuracies if value is not None}
        if len(known) > 1:
            places |= {(line, place) for place in known if known[place] == max(known.values())}
    return frozenset(places)


def accuracy_grid(config: Config, cells: Cells) -> Grid:
    rows = grid_of(config, cells, accuracy_text)
    columns = rows[0][1:]
    best = best_places([row.label for row in config.rows], columns, cells)
    explanation = "Percent of the test images labelled correctly"
    explanation += "; each row's highest is in bold." if best else "."
    if errors := mean_corruption_errors(config, cells):
        told = {c: all(cells[r.label, c].told for r in config.rows if r.kinds) for c in errors}
        texts = {c: f"{errors[c]:.1f}{TOLD_MARK * told[c]}" for c in errors}
        rows.append(["mCE", *(texts.get(column, "") for column in columns)])
        explanation += (
            f" mCE is the mean corruption error: lower is better, and {config.baseline} is 100."
        )
    return Grid("Accuracy", explanation, rows, best)


def describe_comparison(config: Config, cells: Cells) -> str:
    published = config.published
    if all(cell.published is None for cell in cells.values()):
        return ""
    source = f"The published figures are from {published.source}"
    if published.not_comparable:
        return f"{source}, whose data or protocol differs from this table's."
    return f"{source}. A cell within {published.tolerance:g} points of its figure matches."


def comparison_grids(config: Config, cells: Cells) -> list[Grid]:
    """The verdicts and the intervals, for a format whose main grid has no room for them."""

    def against_published(cell: Cell) -> str:
        if cell.published is None:
            return ""
        verdict = verdict_text(cell, config.published)
        if cell.accuracy is None:
            return f"{verdict} (published {cell.published:g})"
        return f"{accuracy_text(cell)} against {cell.published:g}: {verdict}"

    measures: list[_Measure] = [
        ("Against the published figures", describe_comparison(config, cells), against_published),
        (
            "Intervals",
            "Wilson's 95% interval for each accuracy, on the number of distinct test images.",
            lambda c: "" if c.accuracy is None else f"{c.ci_low:.1f} to {c.ci_high:.1f}",
        ),
    ]
    return _grids(config, cells, measures)


def measure_grids(config: Config, cells: Cells) -> list[Grid]:
    measures: list[_Measure] = [
        (
            "Against the best column",
            "The p-value of a paired t test against the row's best column, with Holm's correction "
            "over all pairs of columns. A small one says that the difference is more than chance.",
            _p_text if len(config.columns) > 1 else lambda c: "",
        ),
        (
            "Calibration",
            "Expected calibration error of the top probability; 0 is best.",
            lambda c: _number(c.calibration_error, ".3f"),
        ),
        (
            "Restoration",
            "PSNR of the restored against the clean images, in dB; higher is better.",
            lambda c: _number(c.psnr, ".1f"),
        ),
        (
            "Finding the damage",
            "Area under the ROC curve of the per-pixel score against the true mask, averaged over "
            "the images; 0.5 is chance and 1 is perfect.",
            lambda c: _number(c.mask_auc, ".3f"),
        ),
    ]
    return _grids(config, cells, measures)


def _grids(config: Config, cells: Cells, measures: list[_Measure]) -> list[Grid]:
    """Each measure that some cell has, without the rows and columns that lack it."""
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
