"""Accuracy against severity, as numbers: the figure and the page each draw them."""

from typing import NamedTuple

import numpy as np

from corruptbench.config.schema import Config, Row
from corruptbench.images import Array
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.summary import by_series

CAPTION = (
    "Accuracy against severity. Bars are 95% intervals. A ring around a point is †: the method "
    "was told that damage."
)


class Line(NamedTuple):
    """One column over a panel's rows. A figure that it lacks is NaN."""

    accuracy: Array
    low: Array
    high: Array
    published: Array
    told: Array


class Panel(NamedTuple):
    """One series of rows, from the first clean row on."""

    heading: str
    ticks: list[str]
    lines: list[Line]  # one for each column


def panels(config: Config, cells: Cells) -> list[Panel]:
    clean = [row for row in config.rows if not row.kinds]
    headed = [(name, clean[:1] + rows) for name, rows in by_series(config).items()] or [("", clean)]
    return [
        Panel(
            heading,
            [row.label.removeprefix(f"{row.series} ") for row in rows],
            [_line(cells, rows, column.label) for column in config.columns],
        )
        for heading, rows in headed
    ]


def lowest_level(cells: Cells) -> float:
    """All panels share one scale, from a whole ten below the lowest mark to 100."""
    marks = [v for c in cells.values() for v in (c.ci_low, c.published) if v is not None]
    return min(90, 10 * (min(marks, default=0) // 10))


def offset(column: int, columns: int) -> float:
    """How far from its tick a column's point stands, so that equal figures hide none."""
    return (column - (columns - 1) / 2) * min(0.035, 0.35 / columns)


def _line(cells: Cells, rows: list[Row], column: str) -> Line:
    own = [cells[row.label, column] for row in rows]
    figures = np.array([(c.accuracy, c.ci_low, c.ci_high, c.published) for c in own], dtype=float)
    accuracy, low, high, published = figures.T
    return Line(accuracy, low, high, published, np.array([cell.told for cell in own]))
