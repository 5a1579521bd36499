"""Predictions that were made elsewhere, as a column."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model, Traits
from corruptbench.errors import InputError, unknown
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.io.exports import Exported, exports_behind
from corruptbench.io.labels import NO_SUCH_CLASS, class_indices
from corruptbench.io.table import Line, Table, read_table

_Cell: TypeAlias = dict[int, tuple[str, str, float]]  # by image: the line, label and probability


@dataclass(frozen=True)
class Imported(ColumnKind):
    """Predictions made elsewhere: a CSV of corruption, index, label and, if any, probability."""

    path: Path

    def prepare(self, domain: Domain, fetch: Fetch) -> ColumnKind:
        table = read_table(self.path, ["corruption"])
        row, index, label = map(table.require, ("corruption", "index", "label"))
        draw, probability = table.find("draw"), table.find("probability")
        cells = defaultdict[tuple[str, int], _Cell](dict)
        for line in table.lines:
            name, answer = (unicodedata.normalize("NFC", table.text(line, c)) for c in (row, label))
            cell = cells[name, 1 if draw is None else _whole(table, line, draw, least=1)]
            if (image := _whole(table, line, index, least=0)) in cell:
                raise InputError(f"{line.place}: index {image} of the row {name!r} is given twice")
            share = np.nan if probability is None else table.number(line, probability)
            cell[image] = line.place, answer, share
        classes = domain.classes.tolist()
        return _Cells(self.path, dict(cells), classes, exports_behind(self.path, classes))


def _whole(table: Table, line: Line, column: int, least: int) -> int:
    if not ((number := table.number(line, column)) >= least and number.is_integer()):
        what = f"the {table.names[column]} {line.cells[column]!r}"
        raise InputError(f"{line.place}: {what} is not a whole number from {least}")
    return int(number)


@dataclass(frozen=True)
class _Cells(ColumnKind):
    path: Path
    cells: dict[tuple[str, int], _Cell] = field(repr=False)  # by row and draw, from 1
    classes: list[str]
    exports: list[Exported]

    def for_row(
        self, label: str, draw: int, positions: Array, available: Array, recipe: str
    ) -> ColumnKind:
        cell = self.cells.get((label, draw + 1), self.cells.get((f"'{label}", draw + 1)))
        what = f"the row {label!r}" + (f", draw {draw + 1}" if draw else "")
        if cell is None:
            rows = ", ".join(dict.fromkeys(repr(row) for row, _ in self.cells)) or "none"
            hint = "with `repeats`, add a column `draw`" if draw else f"it has {rows:.200}"
            raise InputError(f"{self.path}: no line for {what}; {hint}")
        if absent := sorted(set(positions.tolist()) - set(cell)):
            others = f", nor for {len(absent) - 1:,} more" if len(absent) > 1 else ""
            raise InputError(
                f"{self.path}: the line for index {absent[0]} of {what} is missing{others}; "
                "indices count from 0"
            )
        if surplus := sorted(set(cell) - set(available.tolist())):
            raise InputError(
                f"{cell[surplus[0]][0]}: index {surplus[0]} of {what} is none of its "
                f"{len(available):,} test images; is `test_limit` the export's?"
            )
        exported = {row.recipe: row.folder for row in self.exports if row.label == label}
        if exported and recipe not in exported:
            raise InputError(
                f"{self.path}: {what} has changed since the export that it was made from "
                f"({exported.popitem()[1]}); run `corrupt --export` again, and label the new images"
            )
        places, names, shares = zip(*(cell[index] for index in positions.tolist()), strict=True)
        labels, errors = class_indices(names, self.classes), 1 - np.array(shares)
        for at in np.flatnonzero(labels == NO_SUCH_CLASS):
            raise InputError(f"{places[at]}: {unknown('label', names[at], self.classes):.300}")
        if np.isnan(errors).all():
            return _Answers(positions, labels, None)
        for at in np.flatnonzero(~((errors >= 0) & (errors <= 1))):
            raise InputError(f"{places[at]}: the probability {shares[at]:g} is not from 0 to 1")
        return _Answers(positions, labels, errors)


@dataclass(frozen=True)
class _Answers(ColumnKind, Model):
    positions: Array
    labels: Array
    error_probability: Array | None

    is_timed = False
    traits = Traits(takes_nan=True)

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        return self

    def label(self, chunk: Chunk) -> Answer:
        indices, errors = np.searchsorted(self.positions, chunk.positions), self.error_probability
        return Answer(self.labels[indices], None if errors is None else errors[indices])
