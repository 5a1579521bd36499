"""Who wins each row. A lead that the paired test cannot tell from chance is a tie."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias, get_args

from corruptbench.report.analysis.cells import Cell, Cells
from corruptbench.report.analysis.differences import LEVEL

Outcome: TypeAlias = Literal["wins", "ties", "loses"]


class Standing(NamedTuple):
    outcome: Outcome
    best: str  # the row's most accurate column
    behind: float  # points


Standings = dict[tuple[str, str], Standing]  # only for cells that have a rival in their row


def standings(cells: Cells) -> Standings:
    rows: dict[str, list[Cell]] = {}
    for cell in cells.values():
        if cell.accuracy is not None:
            rows.setdefault(cell.corruption, []).append(cell)
    found = {}
    for row, rivals in rows.items():
        if len(rivals) < 2:
            continue
        best = next(cell for cell in rivals if cell.p_against_best is None)
        leaders = [c for c in rivals if c.p_against_best is None or c.p_against_best >= LEVEL]
        at_the_top: Outcome = "wins" if len(leaders) == 1 else "ties"
        for cell in rivals:
            outcome = at_the_top if cell in leaders else "loses"
            behind = (best.accuracy or 0) - (cell.accuracy or 0)
            found[row, cell.method] = Standing(outcome, best.method, behind)
    return found


def record(found: Standings, column: str, rows: Iterable[str]) -> list[list[str]]:
    """The rows that it wins, ties in and loses, each from where it is furthest behind."""
    own = sorted((r for r in rows if (r, column) in found), key=lambda r: -found[r, column].behind)
    return [[r for r in own if found[r, column].outcome == kind] for kind in get_args(Outcome)]
