"""The CSV files, and cells.csv as a DataFrame."""

import io
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from corruptbench.report.analysis.cells import Cell, Cells
from corruptbench.report.analysis.summary import Mean
from corruptbench.report.escape import csv_text, for_csv, from_csv

_CELL_FIELDS = [field.name for field in fields(Cell)]
_LABELS = ("corruption", "method", "name")
_STYLES = {  # any other fraction has two decimals
    "published": "g",
    "ms_per_image": ".4f",
    "p_against_best": ".3g",
    "calibration_error": ".4f",
    "mask_auc": ".4f",
    "confidence_auc": ".4f",
}


def cells_csv(cells: Cells) -> str:
    return _csv(_as_text([vars(cell) for cell in cells.values()], _CELL_FIELDS))


def table_csv(cells: Cells) -> str:
    lines = _as_text([vars(cell) for cell in cells.values()], _CELL_FIELDS)
    grid = lines.pivot(index="corruption", columns="method", values="accuracy")
    grid = grid.loc[lines["corruption"].unique(), lines["method"].unique()]
    return _csv(grid.reset_index(allow_duplicates=True))


def summary_csv(means: Sequence[Mean]) -> str:
    return _csv(_as_text([mean._asdict() for mean in means], Mean._fields))


def cells_frame(cells: Cells) -> pd.DataFrame:
    """cells.csv, with its rounding. Labels are text as the config spells them, even `NA` or `1`."""
    return _read(io.StringIO(cells_csv(cells)))


def read_cells(path: Path) -> Cells:
    """The fields after `accuracy` may be absent."""
    cells = (Cell(accuracy=line.pop("accuracy"), **line) for line in _records(path))
    return {(cell.corruption, cell.method): cell for cell in cells}


def read_summary(path: Path) -> list[Mean]:
    return [Mean(**line) for line in _records(path)]


def _as_text(records: list[dict[str, Any]], names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame([[_field(name, r[name]) for name in names] for r in records], columns=names)


def _field(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return format(value, _STYLES.get(name, ".2f"))
    return "" if value is None else for_csv(str(value))


def _csv(frame: pd.DataFrame) -> str:
    return csv_text([frame.columns, *frame.fillna("").itertuples(index=False)])


def _read(source: Path | io.StringIO) -> pd.DataFrame:
    return pd.read_csv(
        source,
        converters=dict.fromkeys(_LABELS, from_csv),
        keep_default_na=False,
        na_values=[""],
        encoding="utf-8-sig",
    )


def _records(path: Path) -> list[dict[str, Any]]:
    frame = _read(path)
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
