"""Writing a report's files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from corruptbench.config.inputs import inputs_of
from corruptbench.config.schema import Config
from corruptbench.io.atomic import write_whole
from corruptbench.io.destination import OutputFolder, require_writable
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.summary import has_summary, summarise
from corruptbench.report.figures.gallery import gallery
from corruptbench.report.figures.severity import severity
from corruptbench.report.page import report_page
from corruptbench.report.provenance import provenance
from corruptbench.report.recognising import report_files
from corruptbench.report.results import Results
from corruptbench.report.text.csv_files import cells_csv, summary_csv, table_csv
from corruptbench.report.text.for_scripts import summary_json, write_predictions
from corruptbench.report.text.latex import table_latex
from corruptbench.report.text.tables import table_markdown

_FILES = ("cells.csv", "table.csv", "table.md", "table.tex", "report.html", "provenance.json")
_FOR_SCRIPTS = ("summary.json", "predictions.csv.gz")
_FIGURES = ("severity.png", "images-samples.png", "images-restoration.png")


def claim_report(path: Path, config: Config, overwrite: bool = False) -> OutputFolder:
    """The report's folder. It is refused now, before the work, if a file would be lost."""
    folder = OutputFolder(path, "report", inputs_of(config), overwrite, report_files(path))
    require_writable(path / "figures" / _FIGURES[0])
    names = [*_FILES, *_FOR_SCRIPTS, *(f"figures/{name}" for name in _FIGURES)]
    names += ["summary.csv"] * has_summary(config)
    folder.claim([*(path / name for name in names), *folder.earlier_files()])
    return folder


def write_report(
    folder: OutputFolder,
    results: Results,
    cells: Cells,
    stage_seconds: Mapping[str, float],
    arguments: Sequence[str] = (),
) -> None:
    """It takes the place of the earlier report, which a fault or a full disk leaves whole."""
    origin = provenance(results, stage_seconds, arguments)
    pictures = gallery(results)
    texts = {
        "cells.csv": cells_csv(cells),
        "table.csv": table_csv(cells),
        "table.md": table_markdown(results, cells),
        "table.tex": table_latex(results, cells),
    }
    if has_summary(results.config):
        texts["summary.csv"] = summary_csv(summarise(results))
    texts["report.html"] = report_page(results, cells, pictures, origin, texts)
    texts["provenance.json"] = json.dumps(origin, indent=2, ensure_ascii=False) + "\n"
    texts["summary.json"] = summary_json(results, cells)
    with folder.replaced() as new:
        write_predictions(new / "predictions.csv.gz", results)
        for name, text in texts.items():
            write_whole(new / name, text.encode())
        for drawing in (severity(results.config, cells), *pictures):
            write_whole(new / "figures" / drawing.name, drawing.png)
