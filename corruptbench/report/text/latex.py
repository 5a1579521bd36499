"""table.tex: booktabs tables to `\\input` into a paper, each cut to fit an article's page."""

import math
import textwrap
from collections.abc import Iterator
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from corruptbench.report.analysis.cells import Cells
from corruptbench.report.results import Results
from corruptbench.report.text import grids
from corruptbench.report.text.escape import LATEX_CHARACTER, LATEX_CHARACTER_MACRO, for_latex
from corruptbench.report.text.grids import Grid
from corruptbench.report.text.notes import describe_sample, protocol_notes
from corruptbench.report.text.tables import styled
from corruptbench.report.text.verdicts import Cause, cause_numbers, causes

_PAGE_LINES, _WIDEST_ROW_LABEL, _WIDEST_HEADING = 36, 26, 14


class _Type(NamedTuple):
    """A size of type, and what the article class holds in it, in average characters."""

    command: str
    page_width: float
    between_columns: float


_TYPES = _Type(r"\small", 68, 2.5), _Type(r"\footnotesize\setlength{\tabcolsep}{3pt}", 76, 1.4)


def table_latex(results: Results, cells: Cells) -> str:
    config = results.config
    found = causes(cells, config.published)
    main = grids.accuracy_grid(results, cells)
    # Letters, since a raised sign or number would read as part of the figure.
    marks = {(cell.corruption, cell.method): _mark(n) for cell, n in cause_numbers(found).items()}
    footnotes = [for_latex(note) for note in protocol_notes(results, cells)]
    if found:
        footnotes += [for_latex(f"The published figures are from {config.published.source}.")]
        footnotes += [f"{_mark(cause.number)} {for_latex(_footnote(cause))}" for cause in found]
    title = config.title if config.title.endswith((".", "?", "!")) else f"{config.title}."
    floats = []
    for grid in *grids.summary_grids(results, cells), main:
        caption = f"{title} {grid.explanation} {describe_sample(results)}"
        for index, tabular in enumerate(_tabulars(grid, marks if grid is main else {})):
            floats.append(_float(f"{title} Continued." if index else caption, tabular))
    notes = "".join(f"{note}\\par\n" for note in footnotes)
    if notes:
        floats[-1].insert(-1, f"\\par\\medskip\\footnotesize\\raggedright\n{notes.rstrip()}")
    body = "\n".join(line for lines in floats for line in lines)
    macro = f"{LATEX_CHARACTER_MACRO}\n" * (LATEX_CHARACTER in body)
    return f"% Needs \\usepackage{{booktabs}}.\n{macro}{body}\n"


def _mark(number: int) -> str:
    rounds, place = divmod(number - 1, len(ascii_lowercase))
    return rf"\textsuperscript{{{ascii_lowercase[place] * (rounds + 1)}}}"


def _footnote(cause: Cause) -> str:
    misses = (
        f"{cell.method} on {cell.corruption} is {cell.verdict} the published {cell.published:g}"
        for cell in cause.cells
    )
    return f"{', '.join(misses)}: {cause.text}"


def _float(caption: str, tabular: list[str]) -> list[str]:
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{for_latex(caption)}}}"]
    return [*opening, *tabular, r"\end{table}"]


def _tabulars(grid: Grid, marks: dict[tuple[str, str], str]) -> Iterator[list[str]]:
    header = [_wrapped(label, _WIDEST_HEADING) for label in grid.rows[0]]
    labels = [_wrapped(row[0], _WIDEST_ROW_LABEL) for row in grid.rows]
    fields = styled(grid, for_latex, wins=r"\textbf{{{}}}", ties=r"\textit{{{}}}")
    # The smaller type is used only where it saves a table.
    layouts = [(size, _column_blocks(grid, header, labels, size)) for size in _TYPES]
    size, blocks = min(layouts, key=lambda layout: len(layout[1]))
    for places in blocks:
        for lines in _row_blocks(labels, max(len(header[place]) for place in places)):
            top = [for_latex(grid.rows[0][0]), *(_stacked(header[p], "b", "r") for p in places)]
            body = []
            for line in lines:
                row = grid.rows[line][0]
                own = [fields[line][p] + marks.get((row, grid.rows[0][p]), "") for p in places]
                if row.startswith("mCE") and line > lines[0]:
                    body.append(r"\midrule")
                body.append(_line([_stacked(labels[line], "t", "l"), *own]))
            opening = rf"\begin{{tabular}}{{l{'r' * len(places)}}}"
            head = [size.command, opening, r"\toprule", _line(top), r"\midrule"]
            yield [*head, *body, r"\bottomrule", r"\end{tabular}"]


def _column_blocks(
    grid: Grid, header: list[list[str]], labels: list[list[str]], size: _Type
) -> list[list[int]]:
    """The columns' places, in the fewest blocks of equal size that fit beside the rows' labels."""
    places = np.arange(1, len(header))
    texts = [[*lines, *(row[place] for row in grid.rows[1:])] for place, lines in enumerate(header)]
    texts[0] = [line for lines in labels for line in lines]
    widths = np.array([max(map(_length, column)) for column in texts]) + size.between_columns
    for count in places:
        blocks = np.array_split(places, count)
        if all(widths[0] + widths[block].sum() <= size.page_width for block in blocks):
            break
    return [block.tolist() for block in blocks]


def _row_blocks(labels: list[list[str]], header_lines: int) -> Iterator[range]:
    """The rows' places, in blocks of about equal height."""
    heights = [len(lines) for lines in labels[1:]]
    blocks = math.ceil(sum(heights) / max(1, _PAGE_LINES - header_lines))
    size = math.ceil(len(heights) / max(1, blocks))
    return (
        range(start, min(start + size, len(labels))) for start in range(1, len(labels), size or 1)
    )


def _length(text: str) -> float:
    """In average characters."""
    return sum(2.2 if c in "MWmw%&#@" or c > "ÿ" else 1.5 if c.isupper() else 1 for c in text)


def _wrapped(text: str, width: int) -> list[str]:
    """Words break only if they are longer than two lines."""
    letters = round(width * max(1, len(text)) / max(1, _length(text)))
    lines = textwrap.wrap(text, letters, break_long_words=False)
    pieces = (
        textwrap.wrap(line, letters if len(line) > 2 * letters else len(line)) for line in lines
    )
    return [piece for line in pieces for piece in line] or [""]


def _stacked(lines: list[str], anchor: str, side: str) -> str:
    if len(lines) == 1:
        return for_latex(lines[0])
    inside = r"\\".join(map(for_latex, lines))
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{inside}\end{{tabular}}"


def _line(fields: list[str]) -> str:
    return " & ".join(fields) + r" \\"
