"""What is said about the table as a whole: mean corruption errors, claims and notes."""

from typing import NamedTuple

import numpy as np

from corruptbench.config.schema import Config, Row
from corruptbench.report.cells import Cells, is_declared_gap
from corruptbench.report.results import Results

TOLD_MARK = "†"
TOLD_NOTE = f"{TOLD_MARK} Told the corruption: trained on damaged or warped copies."


class Claim(NamedTuple):
    text: str
    holds: bool
    evidence: str


def rows_by_kind(config: Config) -> dict[str, list[Row]]:
    """The damaged rows, by kind of corruption."""
    kinds: dict[str, list[Row]] = {}
    for row in config.rows:
        if row.kinds:
            kinds.setdefault(" + ".join(row.kinds), []).append(row)
    return kinds


def mean_corruption_errors(config: Config, cells: Cells) -> dict[str, float]:
    """Hendrycks & Dietterich's (2019) measure, for each column that has all its cells.

    For each kind, a column's errors summed over the severities, over the baseline's; then the
    mean over the kinds, in percent. A kind on which the baseline makes no error is left out.
    """
    kinds = rows_by_kind(config).values()
    errors = {}
    for column in config.columns:
        grid = [[cells[row.label, column.label].accuracy for row in rows] for rows in kinds]
        if not any(None in accuracies for accuracies in grid):
            errors[column.label] = np.array([(100 - np.array(a, dtype=float)).sum() for a in grid])
    baseline = errors.get(config.baseline or "", np.zeros(0))
    if not baseline.any():
        return {}
    counted = baseline > 0
    return {
        label: float(100 * (summed[counted] / baseline[counted]).mean())
        for label, summed in errors.items()
    }


def judge_claims(config: Config, cells: Cells) -> list[Claim]:
    """The config's claims, but for those that name a cell which was filtered out or failed."""
    known = {name: cell.accuracy for name, cell in cells.items() if cell.accuracy is not None}
    claims = []
    for text, comparisons in config.claims.items():
        pairs = [(comparison.higher, comparison.lower) for comparison in comparisons]
        if all(name in known for pair in pairs for name in pair):
            evidence = "; ".join(
                " against ".join(f"{known[name]:.1f} ({name[1]}, {name[0]})" for name in pair)
                for pair in pairs
            )
            claims.append(Claim(text, all(known[a] > known[b] for a, b in pairs), evidence))
    return claims


def notes(results: Results, cells: Cells) -> list[str]:
    """The lines under the table, as plain text."""
    config, published = results.config, results.config.published
    lines = list(config.notes)
    if published.not_comparable:
        lines.append(f"Not comparable with {published.source}: {published.not_comparable}")
    lines += told_notes(results, cells)
    gaps: dict[str, list[str]] = {}
    for (row, column), cell in cells.items():
        if is_declared_gap(cell, published):
            gaps.setdefault(published.gaps[row][column].cause, []).append(f"{column} on {row}")
    lines += [f"Known gap, {', '.join(names)}: {reason}" for reason, names in gaps.items()]
    for text, holds, evidence in judge_claims(config, cells):
        lines.append(f"Claim “{text}” {'holds' if holds else 'does not hold'}: {evidence}.")
    return lines + list(dict.fromkeys(results.failures.values()))


def told_notes(results: Results, cells: Cells) -> list[str]:
    """What some columns know and the others do not."""
    lines = []
    if any(cell.told for cell in cells.values()):
        lines.append(TOLD_NOTE)
    told_group = [column.label for column in results.config.columns if column.method.needs_groups]
    if told_group and results.data.test.groups.any():
        lines.append(f"Told each test image's group (its pose): {', '.join(told_group)}.")
    return lines
