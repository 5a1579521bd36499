"""What is said of the cells against the published figures: counts, gaps and causes."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from corruptbench.config.published import Gap, Published
from corruptbench.report.cells import (
    ABOVE,
    BELOW,
    FAILED,
    MATCHES,
    NOT_COMPARABLE,
    Cell,
    Cells,
    lead_over,
)
from corruptbench.report.wording import counted


class Causes(NamedTuple):
    """Why cells are above or below, as numbered footnotes. Cells with one cause share one."""

    numbers: dict[tuple[str, str], int]  # by row and column
    footnotes: list[str]

    def mark(self, cell: Cell) -> str:
        number = self.numbers.get((cell.corruption, cell.method))
        return f" [{number}]" if number else ""


def covering_gap(cell: Cell, published: Published) -> Gap | None:
    """The cell's declared gap, if the cell lies on its side and within its bound."""
    gap = published.gap(cell.corruption, cell.method)
    if gap is None or cell.accuracy is None or cell.published is None:
        return None
    covered = gap.covers(lead_over(cell.published, cell.accuracy))
    return gap if covered and cell.verdict in (ABOVE, BELOW) else None


def verdict_text(cell: Cell, published: Published) -> str:
    return (cell.verdict or "") + ", known gap" * bool(covering_gap(cell, published))


def cause_of(cell: Cell, published: Published) -> str:
    """Nothing, unless the cell is above or below."""
    if cell.verdict not in (ABOVE, BELOW):
        return ""
    if gap := covering_gap(cell, published):
        return f"{gap.cause} (Declared: {gap.extent()}.)"
    if gap := published.gap(cell.corruption, cell.method):
        return f"no cause is stated for this figure; its declared gap is {gap.extent()}."
    return "no cause is stated."


def causes(cells: Cells, published: Published) -> Causes:
    sharing: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for name, cell in cells.items():
        if cause := cause_of(cell, published):
            known = covering_gap(cell, published)
            heading = "Known gap" if known else f"{str(cell.verdict).title()} the published figure"
            sharing.setdefault((heading, cause), []).append(name)
    found = Causes({}, [])
    for number, ((heading, cause), names) in enumerate(sharing.items(), 1):
        found.numbers.update(dict.fromkeys(names, number))
        listed = ", ".join(f"{column} on {row}" for row, column in names)
        found.footnotes.append(f"[{number}] {heading}, {listed}: {cause}")
    return found


def count_verdicts(cells: Iterable[Cell], published: Published) -> str:
    cells = list(cells)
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
        f"{source}. A cell within {published.tolerance:g} points of its figure matches; any other "
        "is above or below it. A known gap is a miss that the config declares, with its cause."
    )
