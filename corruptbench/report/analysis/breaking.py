"""The severity at which each corruption breaks a model."""

from typing import NamedTuple

from corruptbench.config.schema import Config, Row
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.summary import by_series


class Break(NamedTuple):
    row: Row | None  # the mildest that is under the level; None if none is
    is_sure: bool  # False if the cells' intervals allow another answer


def clean_row(config: Config) -> Row | None:
    return next((row for row in config.rows if not row.kinds), None)


def breaking_level(config: Config, cells: Cells, column: str) -> float | None:
    """The accuracy in percent under which the column counts as broken."""
    row = clean_row(config)
    clean = cells[row.label, column].accuracy if row else None
    return None if clean is None else config.breaks_below * clean


def breaks_at(config: Config, cells: Cells, column: str) -> dict[str, Break]:
    """By corruption. One is left out if a cell that would decide it has failed."""
    if (level := breaking_level(config, cells, column)) is None:
        return {}
    found = {}
    for name, rows in by_series(config).items():
        is_sure = True
        for row in sorted(rows, key=lambda row: row.severity or 0):
            cell = cells[row.label, column]
            if cell.accuracy is None or cell.ci_low is None or cell.ci_high is None:
                break
            is_sure &= not cell.ci_low < level < cell.ci_high
            if cell.accuracy < level:
                found[name] = Break(row, is_sure)
                break
        else:
            found[name] = Break(None, is_sure)
    return found
