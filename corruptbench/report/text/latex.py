"""table.tex: booktabs tables to `\\input` into a paper, each cut to fit an article's page."""

import math
import textwrap
from collections.abc import Iterator

from corruptbench.report.analysis.cells import ABOVE, BELOW, Cells
from corruptbench.report.results import Results
from corruptbench.report.text import grids
from corruptbench.report.text.escape import LATEX_CHARACTER, LATEX_CHARACTER_MACRO, for_latex
from corruptbench.report.text.grids import Grid
from corruptbench.report.text.notes import describe_sample, protocol_notes
from corruptbench.report.text.tables import styled
from corruptbench.report.text.verdicts import cause_numbers, causes

# What the article class holds in \small type, counted in average characters and in lines.
_PAGE_WIDTH, _PAGE_LINES, _BETWEEN_COLUMNS = 68, 36, 2.5
_WIDEST_ROW_LABEL, _WIDEST_HEADING = 26, 14
_SIGNS: dict[str | None, str] = {ABOVE: "+", BELOW: "$-$"}


def table_latex(results: Results, cells: Cells) -> str:
    config = results.config
    found = causes(cells, config.published)
    main = grids.accuracy_grid(config, cells)
    marks = {
        (cell.corruption, cell.method): rf"\textsuperscript{{{_SIGNS[cell.verdict]}{number}}}"
        for cell, number in cause_numbers(found).items()
    }
    footnotes = protocol_notes(results, cells)
    if found:
        footnotes += [f"+ is above and − is below the figure in {config.published.source}."]
        footnotes += [cause.footnote for cause in found]
    title = config.title if config.title.endswith((".", "?", "!")) else f"{config.title}."
    floats = []
    for grid in *grids.summary_grids(config, cells), main:
        caption = f"{title} {grid.explanation} {describe_sample(results)}"
        for index, tabular in enumerate(_tabulars(grid, marks if grid is main else {})):
            floats.append(_float(f"{title} Continued." if index else caption, tabular))
    notes = "".join(f"{for_latex(note)}\\par\n" for note in footnotes)
    if notes:
        floats[-1].insert(-1, f"\\par\\medskip\\footnotesize\\raggedright\n{notes.rstrip()}")
    body = "\n".join(line for lines in floats for line in lines)
    macro = f"{LATEX_CHARACTER_MACRO}\n" * (LATEX_CHARACTER in body)
    return f"% Needs \\usepackage{{booktabs}}.\n{macro}{body}\n"


def _float(caption: str, tabular: list[str]) -> list[str]:
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{for_latex(caption)}}}", r"\small"]
    return [*opening, *tabular, r"\end{table}"]


def _tabulars(grid: Grid, marks: dict[tuple[str, str], str]) -> Iterator[list[str]]:
    header = [_wrapped(label, _WIDEST_HEADING) for label in grid.rows[0]]
    labels = [_wrapped(row[0], _WIDEST_ROW_LABEL) for row in grid.rows]
    fields = styled(grid, for_latex, wins=r"\textbf{{{}}}", ties=r"\textit{{{}}}")
    for places in _column_blocks(grid, header, labels):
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
            head = [opening, r"\toprule", _line(top), r"\midrule"]
            yield [*head, *body, r"\bottomrule", r"\end{tabular}"]


def _column_blocks(grid: Grid, header: list[list[str]], labels: list[list[str]]) -> list[list[int]]:
    """The columns' places, as many side by side as fit beside the rows' labels."""
    room = _PAGE_WIDTH - max(_width(lines) for lines in labels)
    blocks: list[list[int]] = []
    used = math.inf
    for place in range(1, len(header)):
        width = _width([*header[place], *(row[place] for row in grid.rows[1:])])
        if used + width > room:
            blocks.append([])
            used = 0
        blocks[-1].append(place)
        used += width
    return blocks


def _row_blocks(labels: list[list[str]], header_lines: int) -> Iterator[range]:
    """The rows' places, in blocks of about equal height."""
    heights = [len(lines) for lines in labels[1:]]
    blocks = math.ceil(sum(heights) / max(1, _PAGE_LINES - header_lines))
    size = math.ceil(len(heights) / max(1, blocks))
    return (
        range(start, min(start + size, len(labels))) for start in range(1, len(labels), size or 1)
    )


def _width(texts: list[str]) -> float:
    return _BETWEEN_COLUMNS + max(map(_length, texts))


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
