"""report.html: one file that needs no network. Its script only adds menus and copy buttons."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2
import yaml

from corruptbench.config.schema import Config
from corruptbench.images import Array
from corruptbench.report.analysis import rejection, summary
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.standings import record, standings
from corruptbench.report.figures import charts
from corruptbench.report.figures.canvas import Drawing
from corruptbench.report.page.cell_views import cell_views
from corruptbench.report.page.comparison import comparison
from corruptbench.report.page.pictures import data_address
from corruptbench.report.results import Results
from corruptbench.report.text import grids, verdicts, wording
from corruptbench.report.text.findings import findings
from corruptbench.report.text.measures import measure_grids
from corruptbench.report.text.notes import describe_sample, notes

_GALLERY_BYTES = 700_000
_LONGEST_UNBROKEN = 12  # characters of a label
_ROW_LABEL_WIDTH, _WRAPPED_WIDTH = 9, 7  # ems
_DOWNLOADS = {
    "table.csv": ("CSV", "text/csv"),
    "table.md": ("Markdown", "text/markdown"),
    "table.tex": ("LaTeX", "application/x-tex"),
    "summary.csv": ("CSV of the summary", "text/csv"),
    "cells.csv": ("CSV of every measure", "text/csv"),
}


def report_page(
    results: Results,
    cells: Cells,
    gallery: Sequence[Drawing],
    origin: Mapping[str, Any],
    files: Mapping[str, str],
) -> str:
    """`files` are the report's tables by file name, which the page offers for download."""
    config, environment = results.config, _environment()
    rows, columns = [row.label for row in config.rows], [c.label for c in config.columns]
    found, means = standings(cells), summary.summarise(config, cells)
    script = environment.get_template("page.js").render()
    embedded, causes = _that_fit(gallery), verdicts.causes(cells, config.published)
    as_in_the_file = json.loads(json.dumps(origin["config"]))
    return environment.get_template("page.html.jinja").render(
        config=config,
        rows=rows,
        columns=columns,
        cells=cells,
        findings=findings(config, cells),
        sample=describe_sample(results),
        notes=notes(results, cells),
        summaries=grids.summary_grids(config, cells),
        summary_lines=grids.lines_of(means, grids.SUMMARY_GROUPS),
        heat_lines=grids.lines_of(means, [summary.CORRUPTION]),
        lowest_mean=_lowest(means),
        main=grids.accuracy_grid(config, cells),
        standings=found,
        records={column: record(found, column, rows) for column in columns} if found else {},
        causes=causes,
        cause_numbers=verdicts.cause_numbers(causes),
        comparison=comparison(results, cells),
        severity_charts=charts.severity_charts(config, cells),
        severity_legend=charts.severity_legend(config, cells),
        rejections=_rejections(results),
        views=cell_views(results, cells),
        measures=measure_grids(config, cells),
        gallery=embedded,
        left_out=[drawing.name for drawing in gallery if drawing not in embedded],
        downloads=[
            (name, title, data_address(files[name].encode(), f"{kind};charset=utf-8"))
            for name, (title, kind) in _DOWNLOADS.items()
            if name in files
        ],
        table_width=_table_width(config),
        origin=origin,
        resolved=yaml.safe_dump(
            as_in_the_file, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # which costs more than it saves, for one page
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        loader=jinja2.PackageLoader(__name__),
    )
    modules = (charts, grids, rejection, verdicts, wording)
    environment.globals.update({module.__name__.rpartition(".")[2]: module for module in modules})
    environment.globals["longest_unbroken"] = _LONGEST_UNBROKEN
    environment.filters["data_address"] = data_address
    environment.filters["svg_path"] = _svg_path
    return environment


def _svg_path(paths: Sequence[Array]) -> str:
    return "".join("M" + " ".join(f"{v:.1f}" for v in path.ravel().tolist()) for path in paths)


def _rejections(results: Results) -> list[tuple[charts.Chart, grids.Grid]]:
    """A chart and its thresholds for the damaged rows together, and for the first clean one."""
    config = results.config
    damaged = [row.label for row in summary.scored_rows(config)]
    groups = [
        (f"{len(damaged)} damaged rows together" if damaged[1:] else "".join(damaged), damaged)
    ]
    groups += [(row.label, [row.label]) for row in config.rows if not row.kinds][:1]
    found = []
    for heading, rows in groups:
        ranked = [
            rejection.ranking(results, rows, c.label) if rows else None for c in config.columns
        ]
        if any(ranked):
            table = [["P", *(c.label for c, r in zip(config.columns, ranked, strict=True) if r)]]
            table += [
                [f"{least:g}", *(wording.kept_text(*r.kept(1 - least)) for r in ranked if r)]
                for least in rejection.THRESHOLDS
            ]
            found.append((charts.rejection_chart(heading, ranked), grids.Grid(heading, "", table)))
    return found


def _that_fit(gallery: Sequence[Drawing]) -> list[Drawing]:
    kept, room = [], _GALLERY_BYTES
    for drawing in gallery:
        if (size := len(drawing.png)) <= room:
            kept.append(drawing)
            room -= size
    return kept


def _lowest(means: Sequence[summary.Mean]) -> float:
    """The accuracy that has the heat map's strongest colour."""
    accuracies = [m.value for m in means if m.value is not None and m.group != summary.MCE]
    return min([90, *accuracies]) // 10 * 10


def _table_width(config: Config) -> float:
    """The ems that a table needs. With fewer, each row becomes a block, and none is cut off."""
    figures = 6 if config.published.accuracy else 5
    labels = (len(column.label) for column in config.columns)
    widths = (_WRAPPED_WIDTH if n > _LONGEST_UNBROKEN else 1 + 0.7 * n for n in labels)
    return round(_ROW_LABEL_WIDTH + sum(max(figures, width) for width in widths))
