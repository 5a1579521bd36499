"""Holding cells against the expected and the published figures."""

import math
from collections.abc import Iterator
from pathlib import Path

from corruptbench.config.published import Published
from corruptbench.config.schema import Config
from corruptbench.errors import InputError
from corruptbench.io.table import read_table
from corruptbench.report.analysis.cells import ABOVE, BELOW, Cell, Cells, accuracies, judge_claims
from corruptbench.report.text.escape import from_csv
from corruptbench.report.text.verdicts import covering_gap

ALLOWED_DRIFT = 0.5  # points

Expected = dict[tuple[str, str], float]


def read_expected(path: Path) -> Expected | None:
    """The accuracies in a copy of cells.csv; None if there is no such file."""
    if not path.is_file():
        return None
    expected: Expected = {}
    table = read_table(path, ["accuracy"])
    row, method, accuracy = map(table.require, ("corruption", "method", "accuracy"))
    for line in table.lines:
        name = from_csv(table.text(line, row)), from_csv(table.text(line, method))
        if name in expected:
            raise InputError(f"{line.place}: {name[1]} on {name[0]} is listed twice")
        if line.cells[accuracy].strip():  # or else the cell failed
            expected[name] = table.number(line, accuracy)
            if not math.isfinite(expected[name]):
                cause = f"the accuracy {line.cells[accuracy]!r} is not a number such as 86.2"
                raise InputError(f"{line.place}: {cause}")
    return expected


def regressions(
    cells: Cells,
    expected: Expected,
    config: Config,
    strict: bool,
    whole: bool,
    max_drop: float | None = None,
) -> list[str]:
    """A line for each thing that fails the check. A `whole` table has every expected cell.

    With `max_drop` a cell may fall by so many points, and rise by any.
    """
    found = []
    for name, cell in cells.items():
        where = f"{cell.method} on {cell.corruption}"
        if cell.accuracy is None:
            found.append(f"{where}: the cell failed")
            continue
        ours = f"{where}: {cell.accuracy:.2f}"
        if name not in expected:
            found.append(f"{ours} has no expected figure")
        elif drift := _drift(round(cell.accuracy, 2), expected[name], max_drop):
            found.append(f"{ours} {drift}")
        if max_drop is not None and cell.verdict == ABOVE:
            continue
        if fault := _against_published(cell, config.published, strict):
            found.append(f"{ours} is {cell.verdict} the published {cell.published:g} ({fault})")
    lost = [name for name in expected if whole and name not in cells]
    found += [f"{column} on {row}: expected, but not in the table" for row, column in lost]
    return found + list(_broken_claims(cells, expected, config))


def _drift(accuracy: float, expected: float, max_drop: float | None) -> str:
    fall = round(expected - accuracy, 2)
    if max_drop is not None:
        return f"is over {max_drop:g} under the expected {expected:.2f}" * (fall > max_drop)
    advice = " (with --max-drop a gain passes)" * (fall < 0)
    moved = f"is over {ALLOWED_DRIFT} from the expected {expected:.2f}{advice}"
    return moved * (abs(fall) > ALLOWED_DRIFT)


def _broken_claims(cells: Cells, expected: Expected, config: Config) -> Iterator[str]:
    """Each comparison that no longer holds, of the claims that hold in the expected figures."""
    now = accuracies(cells)
    for claim, held in judge_claims(config, expected).items():
        for pair in config.claims[claim]:
            a, b = pair.higher, pair.lower
            if held and a in now and b in now and not pair.holds(now):
                yield (
                    f"the claim “{claim}” no longer holds: {a[1]} on {a[0]} has {now[a]:.2f}, "
                    f"and {b[1]} on {b[0]} has {now[b]:.2f}"
                )


def _against_published(cell: Cell, published: Published, strict: bool) -> str | None:
    """Being above fails only a gap that states another side or a smaller bound."""
    if cell.verdict not in (ABOVE, BELOW):
        return None
    if covering_gap(cell, published):
        return "a declared gap, but the check is strict" if strict else None
    if gap := published.gap(cell.corruption, cell.method):
        return f"its declared gap is {gap.extent()}"
    return "not a declared gap" if cell.verdict == BELOW else None
