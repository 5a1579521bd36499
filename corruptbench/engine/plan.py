"""Every cache entry that a config needs, by key. Labels, titles and order enter no key."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corruptbench.columns.base import ColumnKind
from corruptbench.columns.fitted import FittedColumn
from corruptbench.columns.input import Input
from corruptbench.config.budget import ring_of
from corruptbench.config.schema import Column, Config, Row
from corruptbench.config.stream import Stream
from corruptbench.corruptions.base import Corruption
from corruptbench.datasets.base import Dataset
from corruptbench.engine import checks, training, work
from corruptbench.engine.episodes import Episode, Visit, rows_streamed_with
from corruptbench.engine.overlap import refuse_overlap
from corruptbench.engine.rounds import RepairerTraining
from corruptbench.engine.rows import BoundRow, GeneratedRow, RowOnDisk
from corruptbench.engine.training import Recipe
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.keys.fingerprint import code_of, key_of
from corruptbench.store.cache import Entry

_MOST_VALUES_IN_EXTRA_COPIES = 250_000_000


class ModelPlan(NamedTuple):
    """One column, trained one way."""

    label: str
    column: FittedColumn  # still without its parts, and its repair untrained
    recipe: Recipe
    parts: dict[str, Entry]
    # A repair learns from the clean images as they are, so every column shares its training.
    repair_training: RepairerTraining | None
    inspection: Entry | None

    @property
    def learned(self) -> list[Entry]:
        """All that must be trained before it can answer."""
        repair = [self.repair_training.entry] if self.repair_training else []
        return [*self.parts.values(), *repair]


class Run(NamedTuple):
    """One model on one draw of one row."""

    model: ModelPlan
    row: Row
    number: int
    episodes: dict[Entry, Episode]


@dataclass(frozen=True, eq=False)
class Plan:
    config: Config
    data: Dataset
    fetch: Fetch
    _rows: dict[str, BoundRow] = field(default_factory=dict)
    _columns: dict[str, tuple[ColumnKind, Input]] = field(default_factory=dict)
    _episodes: dict[object, Episode] = field(default_factory=dict)
    _cells: dict[tuple[str, str], list[list[Run]]] = field(default_factory=dict)

    def draws(self) -> list[tuple[Row, int]]:
        config = self.config
        return [(row, number) for row in config.rows for number in range(config.draws(row))]

    def bound(self, row: Row) -> BoundRow:
        if row.label not in self._rows:
            bound = self._bind(row)
            if row.sample is not None:
                ring = self._ring[np.isin(self._ring, bound.positions)]
                bound = replace(bound, positions=row.sample.choose(ring))
            self._rows[row.label] = bound
        return self._rows[row.label]

    def cell(self, column: Column, row: Row) -> list[list[Run]]:
        """The cell's runs, by training seed and then by draw."""
        name, numbers = (row.label, column.label), range(self.config.draws(row))
        if name not in self._cells:
            first = self.config.seed
            seeds = range(first, first + (self.config.seeds if column.is_seeded else 1))
            self._cells[name] = [[self._run(column, row, n, s) for n in numbers] for s in seeds]
        return self._cells[name]

    def runs(self, column: Column) -> Iterator[Run]:
        return (run for row in self.config.rows for runs in self.cell(column, row) for run in runs)

    def models(self, column: Column) -> list[ModelPlan]:
        return list({run.model.column.key: run.model for run in self.runs(column)}.values())

    def entries(self) -> set[Entry]:
        entries = set[Entry]()
        for column in self.config.columns:
            entries.update(entry for run in self.runs(column) for entry in run.episodes)
            for model in self.models(column):
                entries.update(model.learned, filter(None, [model.inspection]))
                entries.update(model.repair_training.checkpoints if model.repair_training else ())
        return entries

    def image_files(self) -> Iterator[Path]:
        """Those of the data set and the stored rows, which a manifest may list anywhere."""
        yield from (*self.data.train_files, *self.data.test_files)
        for row in self.config.rows:
            if row.is_stored and isinstance(bound := self.bound(row), RowOnDisk):
                yield from bound.stored.image_files

    @cached_property
    def _check_key(self) -> str:
        test = self.data.test
        return key_of(code_of(checks.check_sample), self.data.test_key, test.labels, test.classes)

    @cached_property
    def _ring(self) -> Array:
        return ring_of(self.data.test.labels, self.config.seed)

    def _bind(self, row: Row) -> BoundRow:
        if not isinstance(row.source, Corruption):
            stored = row.source.open(self.config.dataset, self.data)
            return RowOnDisk(self.data, stored.positions, stored)
        positions = np.arange(len(self.data.test))
        return GeneratedRow(self.data, positions, row.source.prepare(self.fetch), self.config.seed)

    def _run(self, column: Column, row: Row, number: int, seed: int) -> Run:
        bound = self.bound(row)
        try:
            if column.label not in self._columns:
                self._columns[column.label] = self._prepare(column)
            prepared, taken = self._columns[column.label]
            kind = prepared.for_row(
                row.label, number, bound.positions, bound.available, bound.recipe
            )
        except InputError as error:
            raise InputError(f"{column.label}: {error}") from None
        augment = tuple(corruption.prepare(self.fetch) for corruption in column.trained_on(row))
        copies = augment * self._copies(kind, augment)
        model = self._model(column, kind, Recipe(copies, taken, seed, kind.traits.takes_any_size))
        if column.stream:
            stream = column.stream.for_size(*model.column.domain.shape)
            episodes = [self._streamed(row, number, stream, seed)]
        else:
            episodes = [self._chunk(row, number, indices) for indices in bound.chunks]
        entries = {Entry("predictions", key_of(model.column.key, e.key)): e for e in episodes}
        return Run(model, row, number, entries)

    def _chunk(self, row: Row, number: int, indices: Array) -> Episode:
        episode = Episode([[Visit(self.bound(row), number, indices)]])
        return self._episodes.setdefault((row.label, number, indices[0]), episode)

    def _streamed(self, row: Row, number: int, stream: Stream, seed: int) -> Episode:
        def visit(other: Row) -> Visit:
            """A row that draws nothing has one draw, which then comes in every stream."""
            bound, last = self.bound(other), self.config.draws(other) - 1
            return Visit(bound, min(number, last), np.arange(len(bound.positions)))

        groups = rows_streamed_with(row, self.config.all_rows, stream)
        if (name := (groups[0][0].label, number, stream, seed)) not in self._episodes:
            self._episodes[name] = Episode([list(map(visit, g)) for g in groups], stream, seed)
        return self._episodes[name]

    def _prepare(self, column: Column) -> tuple[ColumnKind, Input]:
        if column.method.parts() and self.data.train is None:
            raise InputError("it must be trained, and the data set has no `train`")
        if column.is_trained and self.data.train is None:
            raise InputError(
                "its repairer must be trained, and the data set has no `train`; give it one, or "
                "name a saved repairer, as in `repair: repairer.h5`"
            )
        refuse_overlap(self.data, column.method.traits.trained_on, "it")
        if column.repair:
            column.repair.check(self.data.test.shape[2])
            refuse_overlap(self.data, column.repair.trained_on, "its repair")
        test = self.data.test
        stated = column.method.stated_input(test.domain).overridden_by(column.input)
        taken = stated.simplified(test.shape)
        kind = column.method.prepare(self._domain(taken), self.fetch)
        return kind.adapted(column.adapt) if column.adapt else kind, taken

    def _model(self, column: Column, kind: ColumnKind, recipe: Recipe) -> ModelPlan:
        domain, train_key, repair = self._domain(recipe.input), self.data.train_key, column.repair
        parts = {
            name: Entry("parts", key_of(code_of(training.train), train_key, recipe, part))
            for name, part in kind.parts().items()
        }
        to_learn = repair.part() if repair else None
        rounds = RepairerTraining.on(train_key, to_learn, recipe.seed) if to_learn else None
        before = repair, rounds and rounds.entry, recipe.input
        code = code_of(work.predict, work.inspect)
        key = key_of(code, kind, parts, len(domain.classes), domain[1:], before)
        unfitted, inspection = FittedColumn(kind, domain, {}, recipe.input, repair, key), None
        if unfitted.is_checked:
            inspection = Entry("models", key_of(key, self._check_key))
        elif parts and kind.traits.caches_parts:  # settings of inference do not change them
            classes: list[Any] = [type(kind), type(kind.settings)]
            inspection = Entry("models", key_of(code, code_of(*classes), parts))
        return ModelPlan(column.label, unfitted, recipe, parts, rounds, inspection)

    def _copies(self, kind: ColumnKind, augment: tuple[Corruption, ...]) -> int:
        """How often to draw `augment`: once, but for a column that wants more copies."""
        if self.data.train is None or not any(corruption.random for corruption in augment):
            return 1
        fitting = _MOST_VALUES_IN_EXTRA_COPIES // math.prod(self.data.train.pixels.shape)
        return max(1, min(kind.traits.augment_copies, fitting) // len(augment))

    def _domain(self, taken: Input) -> Domain:
        height, width, channels = taken.shape_after(self.data.test.shape)
        return self.data.test.domain._replace(shape=(height, width), channels=channels)
