"""Who wins each row. A lead that the paired test cannot tell from chance is a tie."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from corruptbench.report.analysis.cells import Cell, Cells

LEVEL = 0.05

Outcome: TypeAlias = Literal["wins", "ties", "loses"]


class Standing(NamedTuple):
    outcome: Outcome
    best: str  # the row's most accurate column
    behind: float  # points


Standings = dict[tuple[str, str], Standing]  # only for cells that have a rival in their row


class Record(NamedTuple):
    wins: list[str]
    ties: list[str]
    losses: list[str]  # the largest first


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


def record(found: Standings, column: str, rows: Iterable[str]) -> Record:
    own = {row: found[row, column] for row in rows if (row, column) in found}
    wins, ties, losses = (
        [row for row in own if own[row].outcome == outcome] for outcome in ("wins", "ties", "loses")
    )
    return Record(wins, ties, sorted(losses, key=lambda row: -own[row].behind))
