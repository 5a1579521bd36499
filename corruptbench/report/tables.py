"""The tables as CSV, Markdown and terminal text."""

import csv
import io
import textwrap
from collections.abc import Iterable
from dataclasses import asdict, fields

from corruptbench.config.schema import Config
from corruptbench.report.cells import Cell, Cells
from corruptbench.report.escape import for_csv, for_markdown, for_terminal
from corruptbench.report.grids import accuracy_grid, accuracy_text, detail_grids, grid_of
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
        markdown_grid(main.rows),
        "\n".join(f"- {for_markdown(note)}" for note in notes(results, cells)),
    ]
    for grid in detail_grids(config, cells):
        blocks += [f"## {grid.title}", for_markdown(grid.explanation), markdown_grid(grid.rows)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def describe_sample(results: Results) -> str:
    repeats = results.config.repeats
    draws = f", each random corruption drawn {repeats} times" if repeats > 1 else ""
    return f"{len(results.data.test):,} test images{draws}."


def markdown_grid(rows: list[list[str]]) -> str:
    header, *body = ([for_markdown(field) for field in row] for row in rows)
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])


def table_text(results: Results, cells: Cells) -> str:
    """For the terminal: each accuracy, with the published figure in brackets."""

    def text(cell: Cell) -> str:
        return accuracy_text(cell) + ("" if cell.published is None else f" ({cell.published:g})")

    config = results.config
    rows = grid_of(config, cells, text)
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
