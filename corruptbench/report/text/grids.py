"""The report's tables as rows of plain text, for each format to lay out in its own way."""

from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from corruptbench.config.schema import Config
from corruptbench.report.analysis import summary
from corruptbench.report.analysis.breaking import Break, breaks_at
from corruptbench.report.analysis.cells import FAILED, Cell, Cells
from corruptbench.report.analysis.differences import LEVEL
from corruptbench.report.analysis.standings import Outcome, standings
from corruptbench.report.analysis.statistics import wilson_interval
from corruptbench.report.analysis.summary import Mean
from corruptbench.report.results import Results
from corruptbench.report.text.verdicts import (
    cause_numbers,
    causes,
    describe_comparison,
    verdict_text,
)
from corruptbench.report.text.wording import TOLD_MARK, share_of, span

SUMMARY_GROUPS = (summary.CLEAN, summary.MEAN, summary.SEVERITY, summary.FAMILY, summary.MCE)


class Grid(NamedTuple):
    title: str
    explanation: str
    rows: list[list[str]]  # the header first; the first field of each row is its label
    outcomes: Mapping[tuple[int, int], Outcome] = MappingProxyType({})  # by place in `rows`


def accuracy_text(cell: Cell) -> str:
    return FAILED if cell.accuracy is None else f"{cell.accuracy:.1f}{TOLD_MARK * cell.told}"


def mean_text(mean: Mean) -> str:
    return "" if mean.value is None else f"{mean.value:.1f}{TOLD_MARK * mean.told}"


def interval_text(figure: Cell | Mean) -> str:
    return span(figure.ci_low, figure.ci_high)


def beside_published(cell: Cell) -> str:
    figure = "" if cell.published is None else f" ({cell.published:g})"
    return accuracy_text(cell) + figure


def grid_of(cells: Cells, text: Callable[[Cell], str]) -> list[list[str]]:
    rows, columns = _labels(cells)
    return [["corruption", *columns], *([r, *(text(cells[r, c]) for c in columns)] for r in rows)]


def lines_of(means: Sequence[Mean], groups: Collection[str]) -> list[list[Mean]]:
    """The means of some groups, as lines of one for each column."""
    lines: dict[tuple[str, str], list[Mean]] = {}
    for mean in means:
        if mean.group in groups:
            lines.setdefault((mean.group, mean.name), []).append(mean)
    return list(lines.values())


def mean_rows(means: Sequence[Mean], groups: Collection[str]) -> list[list[str]]:
    return [[ms[0].name, *(mean_text(m) for m in ms)] for ms in lines_of(means, groups)]


def accuracy_grid(
    results: Results, cells: Cells, text: Callable[[Cell], str] = accuracy_text
) -> Grid:
    """A table with no summary of its own ends in its mean corruption error."""
    config = results.config
    rows, (down, across) = grid_of(cells, text), _labels(cells)
    found = standings(cells).items()
    outcomes = {(down.index(r) + 1, across.index(c) + 1): s.outcome for (r, c), s in found}
    explanation = "Percent of the test images labelled correctly."
    if summary.has_noisy_cells(results):
        explanation += f" {describe_noise(results)}"
    if outcomes:
        explanation += (
            " Bold wins its row. Italics tie for first: the paired test cannot tell them from the "
            f"row's highest at the {LEVEL:.0%} level."
        )
    if not summary.has_summary(config):
        errors = summary.against_baseline(results)
        rows += mean_rows(errors, [summary.MCE])
        explanation += _explain_errors(config, errors)
    return Grid("Accuracy", explanation, rows, outcomes)


def describe_noise(results: Results) -> str:
    size = summary.typical_row_size(results)
    margin = 100 * (wilson_interval(0.5, size)[1] - 0.5)
    return (
        f"A single cell is noisy: on about {size:,} images it can be {margin:.0f} points off. "
        "Go by the means and the families."
    )


def summary_grids(results: Results, cells: Cells) -> list[Grid]:
    """The summary, if the table is one that has it."""
    if not summary.has_summary(config := results.config):
        return []
    means, header = summary.summarise(results), ["summary", *_labels(cells)[1]]
    explanation = "Percent of the test images labelled correctly, averaged over rows."
    if any(map(summary.is_tuning, config.rows)):
        explanation += " The benchmark's tuning corruptions count in no mean."
    if any(mean.told for mean in means):
        explanation += f" {TOLD_MARK} marks a mean with any cell whose damage the method was told."
    if any(row.suite for row in summary.scored_rows(config)) and not all(
        row.suite for row in config.rows if row.kinds
    ):
        explanation += " Rows outside the suite count in none of its figures."
    explanation += _explain_errors(config, means)
    return [Grid("Summary", explanation, [header, *mean_rows(means, SUMMARY_GROUPS)])]


def breaking_grids(config: Config, cells: Cells) -> list[Grid]:
    """For each corruption, the mildest row that breaks each column."""
    breaks = [breaks_at(config, cells, column.label) for column in config.columns]

    def text(found: Break | None) -> str:
        if found is None:
            return FAILED
        where = found.row.label.removeprefix(f"{found.row.series} ") if found.row else "never"
        return where + "?" * (not found.is_sure)

    rows = [[name, *(text(own.get(name)) for own in breaks)] for name in summary.by_series(config)]
    level = f"{share_of(config.breaks_below)} its clean accuracy"
    explanation = f"The mildest severity at which a method has under {level}."
    if any(not found.is_sure for own in breaks for found in own.values()):
        explanation += " With a ?, the cells' intervals allow another answer."
    header = ["corruption", *_labels(cells)[1]]
    return [Grid("Where it breaks", explanation, [header, *rows])] if any(breaks) else []


def verdict_grids(config: Config, cells: Cells) -> list[Grid]:
    published = config.published
    numbers = cause_numbers(causes(cells, published))

    def text(cell: Cell) -> str:
        if cell.published is None:
            return ""
        verdict = verdict_text(cell, published) + (f" [{numbers[cell]}]" if cell in numbers else "")
        if cell.accuracy is None:
            return f"{verdict} (published {cell.published:g})"
        return f"{accuracy_text(cell)} against {cell.published:g}: {verdict}"

    title = "Against the published figures"
    return filled_grids(cells, title, describe_comparison(cells, published), text)


def summary_interval_grids(results: Results, cells: Cells) -> list[Grid]:
    if not summary.has_summary(results.config):
        return []
    lines = lines_of(summary.summarise(results), set(SUMMARY_GROUPS) - {summary.MCE})
    rows = [["summary", *_labels(cells)[1]], *([m[0].name, *map(interval_text, m)] for m in lines)]
    explanation = "The 95% interval of each mean. An image counts once, in however many rows it is."
    return [Grid("Intervals of the summary", explanation, rows)]


def interval_grids(cells: Cells) -> list[Grid]:
    text = "Wilson's 95% interval for each accuracy, on the number of distinct test images"
    if any(cell.seed_sd is not None for cell in cells.values()):
        text += ", widened by the spread between trainings."
    else:
        text += ". It does not cover training again with another seed."
    return filled_grids(cells, "Intervals", text, interval_text)


def _explain_errors(config: Config, means: Sequence[Mean]) -> str:
    names = {mean.name for mean in means if mean.group == summary.MCE}
    if not names:
        return ""
    references = [f"{config.baseline} is 100"] * (summary.MCE in names)
    references += ["against AlexNet, its published errors are 100"] * bool(names - {summary.MCE})
    return f" mCE is the mean corruption error: lower is better, and {'; '.join(references)}."


def filled_grids(
    cells: Cells, title: str, explanation: str, text: Callable[[Cell], str]
) -> list[Grid]:
    """A grid without the rows and columns that lack the measure; none if all do."""
    header, *body = grid_of(cells, text)
    body = [row for row in body if any(row[1:])]
    kept = [place for place in range(len(header)) if any(row[place] for row in body)]
    rows = [[row[place] for place in kept] for row in [header, *body]]
    return [Grid(title, explanation, rows)] if body else []


def _labels(cells: Cells) -> tuple[list[str], list[str]]:
    rows, columns = zip(*cells, strict=True)
    return list(dict.fromkeys(rows)), list(dict.fromkeys(columns))
