"""What the page shows of each cell: some images, their repairs, the mistakes, the confusions."""

from typing import NamedTuple

from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.mistakes import Confusion, confusion, worst_mistakes
from corruptbench.report.analysis.rejection import Ranking, ranking
from corruptbench.report.figures.tiles import DamageScale, damage_scale
from corruptbench.report.page.examples import MOST_IN_A_CELL, Example, Examples
from corruptbench.report.results import Results


class CellView(NamedTuple):
    samples: list[Example]  # chosen by position, whatever the outcome
    mistakes: list[Example]
    scale: DamageScale | None  # of the pictures of the damage found
    confusion: Confusion
    ranking: Ranking | None


class CellViews(NamedTuple):
    by_cell: dict[tuple[str, str], CellView]
    first: tuple[str, str]  # shown until the reader chooses


def cell_views(results: Results, cells: Cells, examples: Examples) -> CellViews | None:
    if not results.predictions:
        return None
    opening = results.illustrated_rows()[0].label
    answered = [name for name in results.predictions if name[0] == opening]
    first = max(answered, key=lambda name: cells[name].accuracy or 0)
    views: dict[tuple[str, str], CellView] = {}
    for row in dict.fromkeys(row for row, _ in results.predictions):
        count = MOST_IN_A_CELL if row == opening and examples.in_a_cell else examples.in_a_cell
        columns = [column for label, column in results.predictions if label == row]
        samples = results.rows[row].shown[:count].tolist()
        mistakes = {column: worst_mistakes(results, row, column, count) for column in columns}
        examples.load(row, [*samples, *(image for some in mistakes.values() for image in some)])
        for column in columns:
            restores = samples and results.runs(row, column)[0].restores
            views[row, column] = CellView(
                [examples.of(row, image, column, maps=True) for image in samples],
                [examples.of(row, image, column) for image in mistakes[column]],
                damage_scale(results, row, column) if restores else None,
                confusion(results, row, column),
                ranking(results, [row], column),
            )
    return CellViews(views, first)
