"""Holding cells against the expected and the published figures."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path

from corruptbench.config.published import Published
from corruptbench.config.schema import Config
from corruptbench.errors import InputError
from corruptbench.report.analysis.cells import ABOVE, BELOW, Cell, Cells, accuracies
from corruptbench.report.analysis.claims import judge_claims
from corruptbench.report.text.escape import from_csv
from corruptbench.report.text.verdicts import covering_gap

ALLOWED_DRIFT = 0.5  # points

Expected = dict[tuple[str, str], float]


def read_expected(path: Path) -> Expected | None:
    """The accuracies in a copy of cells.csv; None if there is no such file."""
    if not path.is_file():
        return None
    expected: Expected = {}
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        lines = csv.DictReader(stream, restval="")
        if not {"corruption", "method", "accuracy"} <= set(lines.fieldnames or ()):
            raise InputError(f"{path}:1: expected a header with corruption,method,accuracy")
        for line in lines:
            place = f"{path}:{lines.line_num}"
            name = from_csv(line["corruption"]), from_csv(line["method"])
            if name in expected:
                raise InputError(f"{place}: {name[1]} on {name[0]} is listed twice")
            if line["accuracy"].strip():
                expected[name] = _percent(line["accuracy"], place)
    return expected


def regressions(
    cells: Cells, expected: Expected, config: Config, strict: bool, whole: bool
) -> list[str]:
    """A line for each thing that fails the check. A `whole` table has every expected cell."""
    found = []
    for name, cell in cells.items():
        where = f"{cell.method} on {cell.corruption}"
        if cell.accuracy is None:
            found.append(f"{where}: the cell failed")
            continue
        ours = f"{where}: {cell.accuracy:.2f}"
        if name not in expected:
            found.append(f"{ours} has no expected figure")
        elif round(abs(round(cell.accuracy, 2) - expected[name]), 2) > ALLOWED_DRIFT:
            found.append(f"{ours} is over {ALLOWED_DRIFT} from the expected {expected[name]:.2f}")
        if fault := _against_published(cell, config.published, strict):
            found.append(f"{ours} is {cell.verdict} the published {cell.published:g} ({fault})")
    lost = [name for name in expected if whole and name not in cells]
    found += [f"{column} on {row}: expected, but not in the table" for row, column in lost]
    return found + list(_broken_claims(cells, expected, config))


def _broken_claims(cells: Cells, expected: Expected, config: Config) -> Iterator[str]:
    """Each comparison that no longer holds, of the claims that hold in the expected figures."""
    now = accuracies(cells)
    for claim, held in judge_claims(config, expected).items():
        for a, b in ((pair.higher, pair.lower) for pair in config.claims[claim]):
            if held and a in now and b in now and now[a] <= now[b]:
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


def _percent(text: str, place: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{place}: the accuracy {text!r} is not a number such as 86.2")
    return value
