"""Writing a report's files."""

import json
from collections.abc import Mapping
from pathlib import Path

from corruptbench.report.cells import Cells
from corruptbench.report.figures import draw_figures
from corruptbench.report.figures.canvas import is_ours
from corruptbench.report.folder import require_writable, write_together
from corruptbench.report.latex import table_latex
from corruptbench.report.page import report_page
from corruptbench.report.provenance import provenance
from corruptbench.report.results import Results
from corruptbench.report.tables import cells_csv, table_csv, table_markdown

_TEXTS = ("cells.csv", "table.csv", "table.md", "table.tex", "report.html", "provenance.json")


def require_report_folder(folder: Path) -> None:
    require_writable(folder, *_TEXTS, "figures/severity.png")


def write_report(
    folder: Path, results: Results, cells: Cells, stage_seconds: Mapping[str, float]
) -> None:
    """Make every file first, so that a fault in one leaves the folder as it was."""
    origin = provenance(results, stage_seconds)
    drawings = draw_figures(results, cells)
    texts = {
        "cells.csv": cells_csv(cells),
        "table.csv": table_csv(results.config, cells),
        "table.md": table_markdown(results, cells),
        "table.tex": table_latex(results, cells),
        "report.html": report_page(results, cells, drawings, origin),
        "provenance.json": json.dumps(origin, indent=2, ensure_ascii=False) + "\n",
    }
    files = {folder / name: text.encode() for name, text in texts.items()}
    files |= {folder / "figures" / drawing.name: drawing.png for drawing in drawings}
    write_together(files)
    for path in (folder / "figures").glob("*.png"):
        if path not in files and is_ours(path):
            path.unlink(missing_ok=True)
