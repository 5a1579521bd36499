"""The section on rejecting: each column's curve, and its thresholds for some accuracies."""

from typing import NamedTuple

import numpy as np

from corruptbench.report.analysis.rejection import TARGETS, Ranking, ranking
from corruptbench.report.analysis.summary import scored_rows
from corruptbench.report.figures.charts import Chart, rejection_chart
from corruptbench.report.results import Results
from corruptbench.report.text.wording import percent


class Rejecting(NamedTuple):
    chart: Chart
    table: list[list[str]]  # the header first
    columns: list[str]  # those that give probabilities


def rejecting(results: Results) -> list[Rejecting]:
    """For the damaged rows together, and for the first clean one."""
    config, found = results.config, []
    damaged = [row.label for row in scored_rows(config)]
    for rows in filter(None, [damaged, [row.label for row in config.rows if not row.kinds][:1]]):
        heading = f"{len(rows)} damaged rows together" if len(rows) > 1 else rows[0]
        rankings = [ranking(results, rows, column.label) for column in config.columns]
        texts = {c.label: cuts(r) for c, r in zip(config.columns, rankings, strict=True) if r}
        if texts:
            lines = [[aim, *(own[aim] for own in texts.values())] for aim in map(_aim, TARGETS)]
            table = [["to be", *texts], *lines]
            found.append(Rejecting(rejection_chart(heading, rankings), table, list(texts)))
    return found


def cuts(ranked: Ranking) -> dict[str, str]:
    """For each target accuracy, the threshold that reaches it and the share that is kept."""
    texts = {}
    for target in TARGETS:
        if cut := ranked.reaching(target):
            threshold = np.format_float_positional(cut.threshold, trim="-")
            texts[_aim(target)] = f"threshold {threshold} keeps {percent(cut.share)}"
        else:
            ruled_out = ranked.rules_out(target)
            texts[_aim(target)] = "out of reach" if ruled_out else "too few images to tell"
    return texts


def _aim(target: float) -> str:
    return f"{100 * target:g}% right"
