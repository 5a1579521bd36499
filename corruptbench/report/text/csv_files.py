"""The CSV files."""

from collections.abc import Sequence
from typing import Any

from corruptbench.report.analysis.cells import Cell, Cells
from corruptbench.report.analysis.summary import Mean
from corruptbench.report.text.escape import csv_text, for_csv
from corruptbench.report.text.grids import grid_of

_FORMATS = {  # any other fraction has two decimals
    "published": "g",
    "ms_per_image": ".4f",
    "p_against_best": ".3g",
    "calibration_error": ".4f",
    "mask_auc": ".4f",
    "confidence_auc": ".4f",
}


def cells_csv(cells: Cells) -> str:
    return _csv(Cell._fields, list(cells.values()))


def summary_csv(means: Sequence[Mean]) -> str:
    return _csv(Mean._fields, means)


def table_csv(cells: Cells) -> str:
    grid = grid_of(cells, lambda cell: _field("accuracy", cell.accuracy))
    return csv_text(map(for_csv, row) for row in grid)


def _csv(names: Sequence[str], records: Sequence[tuple[Any, ...]]) -> str:
    return csv_text([names, *(map(_field, names, record) for record in records)])


def _field(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return format(value, _FORMATS.get(name, ".2f"))
    return "" if value is None else for_csv(str(value))
