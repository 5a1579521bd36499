"""Single test images on the page: how many it can afford, and their pictures and answers."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.report.analysis.mistakes import Labelled, labelled
from corruptbench.report.figures.tiles import damage_scale
from corruptbench.report.page.pictures import Album
from corruptbench.report.results import Results

MOST_IN_A_CELL = 6
_FEWEST_WITHOUT_LOSS = 3
# All cells share this many bytes, which keeps a suite's page under 5 MB.
_BYTES, _CELL_MARKUP, _EXAMPLE_MARKUP = 3_200_000, 3500, 450
# Each example is damaged again for the page. This keeps that a small part of a run's time.
_PIXELS_DRAWN = 8_000_000


class Example(NamedTuple):
    row: str
    name: str  # the image's index in the test set; with `illustration.names`, its file's name
    answers: dict[str, Labelled]  # by column
    pictures: dict[str, int]  # the album's numbers, by what they show


class Examples:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._pictures: dict[str, dict[int, dict[str, int]]] = {row: {} for row in results.rows}
        self._masks: dict[tuple[str, int], Array] = {}
        self.album, self.in_a_cell = Album.for_images(results.data.test.shape, lossless=True), 0
        if results.config.illustration.images and results.predictions:
            by_bytes = self._affordable(lossless=True)
            if by_bytes < _FEWEST_WITHOUT_LOSS:
                self.album, by_bytes = self.album._replace(lossless=False), self._affordable(False)
            height, width = results.data.test.shape[:2]
            drawn = len(results.rows) + len(results.predictions)  # a sample a row, a mistake a cell
            by_time = _PIXELS_DRAWN // (height * width * drawn)
            self.in_a_cell = max(1, min(by_bytes, by_time, MOST_IN_A_CELL))

    def load(self, row: str, images: Iterable[int]) -> None:
        """Read a row's images in one go, which is quicker than one by one."""
        if not (new := sorted(set(images) - self._pictures[row].keys())):
            return
        source, indices = self._results.rows[row], np.array(new)
        clean, damaged = source.clean.take(indices).read(), source.damaged(indices)
        for image, before, after, mask in zip(new, clean, *damaged, strict=True):
            pictures = self._pictures[row][image] = {"test image": self.album.add_image(before)}
            if not np.array_equal(before, after, equal_nan=True):
                pictures["damaged"] = self.album.add_image(after)
            if mask.any() and not mask.all():
                self._masks[row, image] = mask

    def choose(self, candidates: Mapping[str, Array], count: int) -> list[tuple[str, int]]:
        """One of each row's candidates in turn, from the row that has most.

        A test image not yet chosen comes first, and then one that the page holds already.
        """
        rows = sorted(candidates, key=lambda row: -len(candidates[row]))[:count]
        chosen: list[tuple[str, int]] = []
        positions: list[int] = []
        for row in rows * count * bool(self.in_a_cell):
            left = np.setdiff1d(candidates[row], [image for of, image in chosen if of == row])
            if len(left):
                in_the_set = self._results.rows[row].positions[left]
                is_new = ~np.isin(left, list(self._pictures[row]))
                best = np.argmin(2 * np.isin(in_the_set, positions) + is_new)
                chosen.append((row, int(left[best])))
                positions.append(in_the_set[best])
            if len(chosen) == count:
                break
        return chosen

    def of(self, row: str, image: int, column: str | None = None, maps: bool = False) -> Example:
        """With `column`'s repair of it, if that was kept; and with `maps`, the damage found."""
        self.load(row, [image])
        results, pictures = self._results, dict(self._pictures[row][image])
        if column and (kept := (run := results.runs(row, column)[0]).kept_at(image)) is not None:
            pictures["repaired"] = self.album.add_image(run.shown_restored[kept])
            if maps:
                levels = damage_scale(results, row, column).levels(run.shown_corruption[kept])
                pictures["damage found"] = self.album.add_mask(levels)
                if (row, image) in self._masks:
                    pictures["true damage"] = self.album.add_mask(self._masks[row, image])
        labels = [c.label for c in results.config.columns if (row, c.label) in results.predictions]
        answers = {label: labelled(results, row, label, image) for label in labels}
        return Example(row, results.image_name(row, image), answers, pictures)

    def _affordable(self, lossless: bool) -> int:
        """How many samples, and as many mistakes, each cell can have within the page's size."""
        results = self._results
        trial = Album.for_images(results.data.test.shape, lossless)
        for row in results.illustrated_rows()[:4]:
            images = results.rows[row.label]
            trial.add_image(images.damaged(images.shown[:1]).images[0])
            trial.add_image(images.clean.take(images.shown[:1]).read()[0])
        picture = np.mean([len(address) for address in trial.numbers])
        cells = len(results.predictions)
        restoring = sum(results.runs(*name)[0].restores for name in results.predictions)
        # A sample is shared by its row. A mistake is a clean and a damaged picture of its own.
        pictures = 2 * len(results.rows) + 3 * restoring + 2 * cells
        each = pictures * picture + 2 * cells * _EXAMPLE_MARKUP
        return int((_BYTES - cells * _CELL_MARKUP) // each)
