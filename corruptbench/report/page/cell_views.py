"""What the page shows of each cell: some images, their repairs, the mistakes, the confusions."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.mistakes import (
    Confusion,
    Labelled,
    confusion,
    labelled,
    worst_mistakes,
)
from corruptbench.report.analysis.rejection import Ranking, ranking
from corruptbench.report.figures.tiles import score_levels
from corruptbench.report.page.pictures import Album
from corruptbench.report.results import Results

# All cells share this many bytes, which keeps a suite's page under 5 MB.
_BYTES = 3_600_000
_CELL_MARKUP, _EXAMPLE_MARKUP = 3500, 400
_MOST_EXAMPLES, _FEWEST_WITHOUT_LOSS = 6, 3


class Example(NamedTuple):
    answer: Labelled
    name: str  # the image's index in the test set; with `illustration.names`, its file's name
    pictures: dict[str, int]  # the album's numbers, by what they show


class CellView(NamedTuple):
    samples: list[Example]  # chosen by position, whatever the outcome
    mistakes: list[Example]
    confusion: Confusion
    ranking: Ranking | None


class CellViews(NamedTuple):
    by_cell: dict[tuple[str, str], CellView]
    first: tuple[str, str]  # shown until the reader chooses
    album: Album


def cell_views(results: Results, cells: Cells) -> CellViews | None:
    if not results.predictions:
        return None
    row = results.illustrated_rows()[0].label
    answered = [name for name in results.predictions if name[0] == row]
    first = max(answered, key=lambda name: cells[name].accuracy or 0)
    shape = results.data.test.shape
    if not results.config.illustration.images:
        bare = {
            (r, c): CellView([], [], confusion(results, r, c), ranking(results, [r], c))
            for r, c in results.predictions
        }
        return CellViews(bare, first, Album.for_images(shape, lossless=True))
    for lossless in True, False:
        count = _examples_that_fit(results, Album.for_images(shape, lossless))
        if count >= _FEWEST_WITHOUT_LOSS:
            break
    album = Album.for_images(shape, lossless)
    views: dict[tuple[str, str], CellView] = {}
    for label in dict.fromkeys(row for row, _ in results.predictions):
        views |= _views_of_row(results, label, count, album)
    return CellViews(views, first, album)


def _examples_that_fit(results: Results, trial: Album) -> int:
    """How many samples, and as many mistakes, each cell can have."""
    for row in results.illustrated_rows():
        images = results.rows[row.label]
        trial.add_image(images.damaged(images.shown[:1]).images[0])
        trial.add_image(images.clean.take(images.shown[:1]).read()[0])
    picture = np.mean([len(address) for address in trial.numbers])
    cells = len(results.predictions)
    restoring = sum(results.runs(*name)[0].restores for name in results.predictions)
    # A sample is shared by its row. A mistake is a clean and a damaged picture of its own.
    pictures = len(results.rows) + 2 * restoring + 2 * cells
    each = pictures * picture + 2 * cells * _EXAMPLE_MARKUP
    return int(np.clip((_BYTES - cells * _CELL_MARKUP) // each, 1, _MOST_EXAMPLES))


def _views_of_row(
    results: Results, row: str, count: int, album: Album
) -> dict[tuple[str, str], CellView]:
    images = results.rows[row]
    columns = [column for label, column in results.predictions if label == row]
    samples: list[int] = images.shown[:count].tolist()
    worst = {column: worst_mistakes(results, row, column, count) for column in columns}
    wanted = sorted({*samples, *(m.image for mistakes in worst.values() for m in mistakes)})
    damaged, clean = images.damaged(np.array(wanted)), images.clean.take(np.array(wanted)).read()
    pairs = {}
    for image, before, after in zip(wanted, clean, damaged.images, strict=True):
        pairs[image] = {"test image": album.add_image(before)}
        if not np.array_equal(before, after, equal_nan=True):
            pairs[image]["damaged"] = album.add_image(after)
    true_masks = damaged.mask[np.searchsorted(wanted, samples)]

    def example(answer: Labelled, more: dict[str, int]) -> Example:
        return Example(answer, results.image_name(row, answer.image), pairs[answer.image] | more)

    views = {}
    for column in columns:
        repairs = _repairs(results, row, column, true_masks, album)
        answers = [labelled(results, row, column, image) for image in samples]
        views[row, column] = CellView(
            [example(*pair) for pair in zip(answers, repairs, strict=True)],
            [example(answer, {}) for answer in worst[column]],
            confusion(results, row, column),
            ranking(results, [row], column),
        )
    return views


def _repairs(
    results: Results, row: str, column: str, true_masks: Array, album: Album
) -> list[dict[str, int]]:
    """For each of the row's first shown images, what the column made of it."""
    run, shown = results.runs(row, column)[0], results.rows[row].shown
    stored = np.searchsorted(np.sort(shown), shown[: len(true_masks)])
    repairs: list[dict[str, int]] = [{} for _ in stored]
    for pictures, index, true_mask in zip(repairs, stored, true_masks, strict=True):
        if len(run.shown_restored):
            pictures["repaired"] = album.add_image(run.shown_restored[index])
        if len(run.shown_corruption):
            pictures["damage found"] = album.add_mask(score_levels(run.shown_corruption)[index])
            if true_mask.any() and not true_mask.all():
                pictures["true damage"] = album.add_mask(true_mask)
    return repairs
