"""The one runner: from a config to its cells and its report."""

from pathlib import Path
from typing import NamedTuple

from corruptbench.config.schema import Config
from corruptbench.engine.collect import collect
from corruptbench.engine.request import Request
from corruptbench.engine.session import open_stages
from corruptbench.io.destination import Destination
from corruptbench.keys.fingerprint import is_one_off
from corruptbench.report.analysis.cells import Cells, measure
from corruptbench.report.results import Results
from corruptbench.report.write import claim_report, write_report


class Table(NamedTuple):
    results: Results
    cells: Cells
    folder: Path | None  # of the report
    failed: bool  # whether any task did


def tabulate(
    request: Request,
    config: Config,
    compute: bool = True,
    report: bool = True,
    guarded: Destination | None = None,
    strict: bool = False,
) -> Table:
    """`guarded` is another output of the caller's, to be held against the data's files.

    Under `strict`, the first failure is raised, where it would fail its cells.
    """
    path = request.folder(config.name) if report else None
    folder = claim_report(path, config, request.overwrite) if path else None
    with open_stages(request, config, guarded or folder) as stages:
        stages.outputs.strict = strict
        if compute or any(is_one_off(entry.key) for entry in stages.plan.entries()):
            stages.infer()
    results = collect(stages, request.arguments)
    cells = measure(results)
    if folder:
        write_report(folder, results, cells, stages.seconds, request.arguments)
    return Table(results, cells, path, bool(stages.failures))
