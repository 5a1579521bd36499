"""Writing a report's files."""

import json
from collections.abc import Mapping
from pathlib import Path

from corruptbench.atomic import write_whole
from corruptbench.report.cells import Cells
from corruptbench.report.provenance import provenance
from corruptbench.report.results import Results
from corruptbench.report.tables import cells_csv, table_csv, table_markdown


def write_report(
    folder: Path, results: Results, cells: Cells, stage_seconds: Mapping[str, float]
) -> None:
    """Make every file first, so that a fault in one leaves the folder as it was."""
    origin = provenance(results, stage_seconds)
    texts = {
        "cells.csv": cells_csv(cells),
        "table.csv": table_csv(results.config, cells),
        "table.md": table_markdown(results, cells),
        "provenance.json": json.dumps(origin, indent=2, ensure_ascii=False) + "\n",
    }
    for name, text in texts.items():
        write_whole(folder / name, text.encode())
