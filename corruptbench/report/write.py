"""Writing a report's files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.summary import has_summary, summarise
from corruptbench.report.figures import draw_figures
from corruptbench.report.figures.canvas import is_ours
from corruptbench.report.folder import require_writable, write_together
from corruptbench.report.page import report_page
from corruptbench.report.provenance import provenance
from corruptbench.report.results import Results
from corruptbench.report.text.frames import cells_csv, summary_csv, table_csv
from corruptbench.report.text.latex import table_latex
from corruptbench.report.text.tables import table_markdown

_TABLES = ("cells.csv", "table.csv", "summary.csv", "table.md", "table.tex")


def require_report_folder(folder: Path) -> None:
    require_writable(folder, *_TABLES, "report.html", "provenance.json", "figures/severity.png")


def write_report(
    folder: Path,
    results: Results,
    cells: Cells,
    stage_seconds: Mapping[str, float],
    arguments: Sequence[str] = (),
) -> None:
    """Make every file first, so that a fault in one leaves the folder as it was."""
    origin = provenance(results, stage_seconds, arguments)
    severity, *gallery = draw_figures(results, cells)
    texts = {
        "cells.csv": cells_csv(cells),
        "table.csv": table_csv(cells),
        "table.md": table_markdown(results, cells),
        "table.tex": table_latex(results, cells),
    }
    if has_summary(results.config):
        texts["summary.csv"] = summary_csv(summarise(results.config, cells))
    texts["report.html"] = report_page(results, cells, gallery, origin, texts)
    texts["provenance.json"] = json.dumps(origin, indent=2, ensure_ascii=False) + "\n"
    files = {folder / name: text.encode() for name, text in texts.items()}
    files |= {folder / "figures" / drawing.name: drawing.png for drawing in (severity, *gallery)}
    write_together(files)
    _remove_stale(folder, files)


def _remove_stale(folder: Path, written: Mapping[Path, bytes]) -> None:
    """What an earlier run wrote and this one did not. The user's own files stay."""
    for path in (folder / "figures").glob("*.png"):
        if path not in written and is_ours(path):
            path.unlink(missing_ok=True)
    summary, header = folder / "summary.csv", summary_csv([]).encode()
    if summary not in written and summary.is_file() and summary.read_bytes().startswith(header):
        summary.unlink()
