"""The tables as CSV, Markdown and terminal text."""

import csv
import io
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import asdict, fields

from corruptbench.config.schema import Config
from corruptbench.report.cells import Cell, Cells, count_verdicts
from corruptbench.report.escape import for_csv, for_markdown, for_terminal
from corruptbench.report.grids import (
    Grid,
    accuracy_grid,
    beside_published,
    comparison_grids,
    grid_of,
    measure_grids,
)
from corruptbench.report.results import Results
from corruptbench.report.summary import notes

_STYLES = {
    "published": "g",
    "ms_per_image": ".4f",
    "p_against_best": ".3g",
    "calibration_error": ".4f",
    "mask_auc": ".4f",
}


def cells_csv(cells: Cells) -> str:
    rows = ([_field(*item) for item in asdict(cell).items()] for cell in cells.values())
    return _csv([[field.name for field in fields(Cell)], *rows])


def table_csv(config: Config, cells: Cells) -> str:
    return _csv(grid_of(config, cells, lambda cell: _field("accuracy", cell.accuracy)))


def table_markdown(results: Results, cells: Cells) -> str:
    config = results.config
    main = accuracy_grid(config, cells)
    blocks = [
        f"# {for_markdown(config.title)}",
        for_markdown(f"{main.explanation} {describe_sample(results)}"),
        markdown_grid(main),
        describe_verdicts(config, cells),
        "\n".join(f"- {for_markdown(note)}" for note in notes(results, cells)),
    ]
    for grid in comparison_grids(config, cells) + measure_grids(config, cells):
        blocks += [f"## {grid.title}", for_markdown(grid.explanation), markdown_grid(grid)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def describe_sample(results: Results) -> str:
    repeats = max(map(results.config.draws, results.config.rows))
    draws = f", each random corruption drawn {repeats} times" if repeats > 1 else ""
    return f"{len(results.data.test):,} test images{draws}."


def describe_verdicts(config: Config, cells: Cells) -> str:
    """Nothing, for a table that is held against no paper and in which no cell failed."""
    judged = any(cell.verdict for cell in cells.values())
    return f"{count_verdicts(cells.values(), config.published)}." if judged else ""


def styled(grid: Grid, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The grid's fields, escaped, with the best ones put into the template `bold`."""
    rows = [[escape(field) for field in row] for row in grid.rows]
    for line, place in grid.best:
        rows[line][place] = bold.format(rows[line][place])
    return rows


def markdown_grid(grid: Grid) -> str:
    header, *body = styled(grid, for_markdown, "**{}**")
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])


def table_text(results: Results, cells: Cells) -> str:
    """For the terminal: each accuracy, with the published figure in brackets."""
    config = results.config
    rows = grid_of(config, cells, beside_published)
    rows += accuracy_grid(config, cells).rows[len(rows) :]
    heading = f"{config.title}: accuracy, %"
    if any(cell.published is not None for cell in cells.values()):
        heading += f" (in brackets: {config.published.source})"
    lines = [for_terminal(heading), "", aligned(rows), ""]
    for note in notes(results, cells):
        lines.append(textwrap.fill(for_terminal(note), 100, subsequent_indent="  "))
    return "\n".join(lines)


def aligned(rows: list[list[str]]) -> str:
    rows = [[for_terminal(field) for field in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _field(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return format(value, _STYLES.get(name, ".2f"))
    return "" if value is None else str(value)


def _csv(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(for_csv, row) for row in rows)
    return text.getvalue()
