"""The tables as Markdown and as terminal text."""

import textwrap
from collections.abc import Callable, Iterable

from corruptbench.report.analysis.cells import Cell, Cells
from corruptbench.report.results import Results
from corruptbench.report.text import grids
from corruptbench.report.text.escape import for_markdown, for_terminal
from corruptbench.report.text.findings import findings
from corruptbench.report.text.grids import Grid
from corruptbench.report.text.measures import measure_grids
from corruptbench.report.text.notes import describe_sample, notes
from corruptbench.report.text.verdicts import cause_numbers, causes, count_verdicts


def table_markdown(results: Results, cells: Cells) -> str:
    config = results.config
    first, *others = [*grids.summary_grids(results, cells), grids.accuracy_grid(results, cells)]
    judged = any(cell.verdict for cell in cells.values())
    blocks = [
        f"# {for_markdown(config.title)}",
        for_markdown(" ".join(findings(results, cells))),
        for_markdown(f"{first.explanation} {describe_sample(results)}"),
        markdown_grid(first),
        f"{count_verdicts(cells.values(), config.published)}." * judged,
        _bullets(notes(results, cells)),
        *map(_section, others + grids.verdict_grids(config, cells)),
        _bullets(cause.footnote for cause in causes(cells, config.published)),
        *map(_section, grids.breaking_grids(config, cells)),
        *map(_section, grids.summary_interval_grids(results, cells)),
        *map(_section, grids.interval_grids(cells) + measure_grids(config, cells)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def markdown_grid(grid: Grid) -> str:
    header, *body = styled(grid, for_markdown, wins="**{}**", ties="*{}*")
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])


def styled(grid: Grid, escape: Callable[[str], str], **templates: str) -> list[list[str]]:
    """The grid's fields, escaped, and put into the template that their outcome names."""
    rows = [[escape(field) for field in row] for row in grid.rows]
    for (line, place), outcome in grid.outcomes.items():
        rows[line][place] = templates.get(outcome, "{}").format(rows[line][place])
    return rows


def table_text(results: Results, cells: Cells) -> str:
    """For the terminal. The summary follows the grid, so that it is what stays on the screen."""
    config = results.config
    found = causes(cells, config.published)
    numbers = cause_numbers(found)

    def text(cell: Cell) -> str:
        missed = f" {cell.verdict} [{numbers[cell]}]" if cell in numbers else ""
        return grids.beside_published(cell) + missed

    heading = f"{config.title}: accuracy, %"
    if any(cell.published is not None for cell in cells.values()):
        heading += f" (in brackets: {config.published.source})"
    lines = [for_terminal(heading), ""]
    for grid in grids.accuracy_grid(results, cells, text), *grids.summary_grids(results, cells):
        lines += [aligned(grid.rows), ""]
    for note in [cause.footnote for cause in found] + notes(results, cells, name_files=True):
        lines.append(
            textwrap.fill(for_terminal(note), 100, subsequent_indent="  ", break_on_hyphens=False)
        )
    return "\n".join(lines)


def aligned(rows: list[list[str]]) -> str:
    rows = [[for_terminal(field) for field in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _section(grid: Grid) -> str:
    return f"## {grid.title}\n\n{for_markdown(grid.explanation)}\n\n{markdown_grid(grid)}"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {for_markdown(line)}" for line in lines)
