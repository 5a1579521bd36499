"""What is said of the cells against the published figures: counts, gaps and causes."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from corruptbench.config.published import Gap, Published
from corruptbench.report.analysis.cells import (
    ABOVE,
    BELOW,
    FAILED,
    MATCHES,
    NOT_COMPARABLE,
    Cell,
    Cells,
    lead_over,
)
from corruptbench.report.text.wording import counted


class Cause(NamedTuple):
    """Why some cells are above or below their published figures."""

    number: int
    heading: str
    cells: list[Cell]
    text: str

    @property
    def footnote(self) -> str:
        names = ", ".join(f"{cell.method} on {cell.corruption}" for cell in self.cells)
        return f"[{self.number}] {self.heading}, {names}: {self.text}"


def covering_gap(cell: Cell, published: Published) -> Gap | None:
    """The cell's declared gap, if the cell lies on its side and within its bound."""
    gap = published.gap(cell.corruption, cell.method)
    if gap is None or cell.accuracy is None or cell.published is None:
        return None
    covered = gap.covers(lead_over(cell.published, cell.accuracy))
    return gap if covered and cell.verdict in (ABOVE, BELOW) else None


def verdict_text(cell: Cell, published: Published) -> str:
    return (cell.verdict or "") + ", known gap" * bool(covering_gap(cell, published))


def causes(cells: Cells, published: Published) -> list[Cause]:
    """Every cell that is above or below is in one. Cells with the same cause share it."""
    sharing: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells.values():
        if cell.verdict in (ABOVE, BELOW):
            sharing.setdefault(_explanation(cell, published), []).append(cell)
    return [
        Cause(number, heading, own, text)
        for number, ((heading, text), own) in enumerate(sharing.items(), 1)
    ]


def cause_numbers(found: Iterable[Cause]) -> dict[Cell, int]:
    return {cell: cause.number for cause in found for cell in cause.cells}


def _explanation(cell: Cell, published: Published) -> tuple[str, str]:
    if gap := covering_gap(cell, published):
        return "Known gap", gap.cause
    heading = f"{str(cell.verdict).title()} the published figure"
    if gap := published.gap(cell.corruption, cell.method):
        return heading, f"no cause is stated for this figure; its declared gap is {gap.extent()}."
    return heading, "no cause is stated."


def count_verdicts(cells: Collection[Cell], published: Published) -> str:
    counts = Counter(cell.verdict for cell in cells)
    gaps = Counter(cell.verdict for cell in cells if covering_gap(cell, published))
    words = []
    if counts.keys() & {MATCHES, ABOVE, BELOW}:
        words.append(counted(counts[MATCHES], "match", MATCHES))
        for side in ABOVE, BELOW:
            words.append(f"{counts[side]} {side}" + f" ({gaps[side]} declared)" * bool(gaps[side]))
    rarer = {NOT_COMPARABLE: NOT_COMPARABLE, None: "with no published figure", FAILED: FAILED}
    words += [f"{counts[name]} {word}" for name, word in rarer.items() if counts[name]]
    return f"{counted(len(cells), 'cell')}: {', '.join(words)}"


def describe_comparison(cells: Cells, published: Published) -> str:
    if all(cell.published is None for cell in cells.values()):
        return ""
    source = f"The published figures are from {published.source}"
    if published.not_comparable:
        return f"{source}, whose data or protocol differs from this table's."
    return (
        f"{source}. A cell within {counted(published.tolerance, 'point')} of its figure matches; "
        "any other is above or below it. A known gap is a miss that the config declares, with its "
        "cause."
    )
