"""report.html: one file that needs no network. Its script adds menus, sorting and copying."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2
import yaml
from markupsafe import Markup, escape

from corruptbench.config.schema import Config
from corruptbench.images import Array
from corruptbench.report.analysis import summary
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.standings import record, standings
from corruptbench.report.figures import charts
from corruptbench.report.figures.canvas import Drawing
from corruptbench.report.figures.gallery import missing_pixels
from corruptbench.report.page.cell_views import cell_views
from corruptbench.report.page.comparison import comparison
from corruptbench.report.page.examples import Examples
from corruptbench.report.page.pictures import address_within, data_address
from corruptbench.report.page.rejecting import cuts, rejecting
from corruptbench.report.results import Results
from corruptbench.report.text import grids, verdicts, wording
from corruptbench.report.text.findings import findings
from corruptbench.report.text.measures import measure_grids
from corruptbench.report.text.notes import describe_sample, notes

_GALLERY_BYTES = 900_000
_LONGEST_UNBROKEN = 12  # characters of a label
_LETTER, _WIDEST_WORD = 0.7, 18  # ems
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
    found, means = standings(cells), summary.summarise(results)
    script = environment.get_template("page.js").render()
    examples, causes = Examples(results), verdicts.causes(cells, config.published)
    views = cell_views(results, cells, examples)
    as_in_the_file = json.loads(json.dumps(origin["config"]))
    return environment.get_template("page.html.jinja").render(
        config=config,
        rows=rows,
        columns=columns,
        cells=cells,
        findings=findings(results, cells),
        sample=describe_sample(results),
        notes=notes(results, cells),
        summaries=grids.summary_grids(results, cells),
        summary_lines=grids.lines_of(means, grids.SUMMARY_GROUPS),
        heat_lines=grids.lines_of(means, [summary.CORRUPTION]),
        lowest_mean=_lowest(means),
        main=grids.accuracy_grid(results, cells),
        standings=found,
        records={column: record(found, column, rows) for column in columns} if found else {},
        causes=causes,
        cause_numbers=verdicts.cause_numbers(causes),
        comparison=comparison(results, cells, examples),
        severity_charts=charts.severity_charts(config, cells),
        severity_legend=charts.severity_legend(config, cells),
        rejections=rejecting(results),
        views=views,
        album=examples.album,
        noise=grids.describe_noise(results) if summary.has_noisy_cells(results) else "",
        missing_pixels=missing_pixels(results) if examples.in_a_cell else "",
        measures=measure_grids(config, cells),
        gallery=[(d, address_within(d, _GALLERY_BYTES // len(gallery))) for d in gallery],
        downloads=[
            (name, title, data_address(files[name].encode(), f"{kind};charset=utf-8"))
            for name, (title, kind) in _DOWNLOADS.items()
            if name in files
        ],
        **_widths(config),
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
    modules = (charts, grids, verdicts, wording)
    environment.globals.update({module.__name__.rpartition(".")[2]: module for module in modules})
    environment.globals["longest_unbroken"] = _LONGEST_UNBROKEN
    environment.filters["cuts"] = cuts
    environment.filters["svg_path"] = _svg_path
    environment.filters["unbroken"] = _unbroken
    return environment


def _unbroken(text: str) -> Markup:
    """A name such as ResNet-20 goes to the next line whole."""
    return Markup(re.sub(r"\S*\w-\w\S*", r'<span class="word">\g<0></span>', str(escape(text))))


def _svg_path(paths: Sequence[Array]) -> str:
    return "".join("M" + " ".join(f"{v:.1f}" for v in path.ravel().tolist()) for path in paths)


def _lowest(means: Sequence[summary.Mean]) -> float:
    """The accuracy that has the heat map's strongest colour."""
    accuracies = [m.value for m in means if m.value is not None and m.group != summary.MCE]
    return min([90, *accuracies]) // 10 * 10


def _widths(config: Config) -> dict[str, float]:
    """In ems: a table with all its columns side by side, and one column with no word broken."""

    def longest_word(label: str) -> float:
        return min(_WIDEST_WORD, 1 + _LETTER * max(map(len, label.split()), default=0))

    figures = 6 if config.published.accuracy else 5
    labels = [column.label for column in config.columns]
    columns = [
        1 + _LETTER * len(label) if len(label) <= _LONGEST_UNBROKEN else max(7, longest_word(label))
        for label in labels
    ]
    rows = max(9, *(longest_word(row.label) for row in config.rows))
    return {
        "table_width": round(rows + sum(max(figures, width) for width in columns)),
        "pair_width": round(rows + 2 * max(columns) + 17),
        "word_width": round(max(map(longest_word, labels)), 1),
    }
