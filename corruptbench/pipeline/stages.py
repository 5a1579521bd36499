"""Corrupt, train and infer: each does what the cache lacks, and only the driver writes to it."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from corruptbench.columns.predictions import Chunk, Predictions
from corruptbench.config.schema import Column, Row
from corruptbench.corruptions.base import Damaged
from corruptbench.errors import InputError
from corruptbench.images import Domain
from corruptbench.methods.part import result_type
from corruptbench.pipeline import work
from corruptbench.pipeline.plan import Plan
from corruptbench.pipeline.tasks import Executor, Failure, Task
from corruptbench.store.cache import Cache, Entry

log = logging.getLogger(__name__)


@dataclass
class Stages:
    plan: Plan
    cache: Cache
    executor: Executor
    progress: bool = False
    failures: dict[Entry, str] = field(default_factory=dict)  # never cached
    seconds: dict[str, float] = field(default_factory=dict)
    _unstored: dict[Entry, Any] = field(default_factory=dict)
    _outputs: dict[Entry, Any] = field(default_factory=dict)

    def corrupt(self) -> None:
        plan, images = self.plan, self.plan.data.test.images
        tasks = {}
        for row, repeat in plan.draws():
            entry = plan.corrupted(row, repeat)
            if self.cache.read(entry, Damaged) is None:
                arguments = (row.corruption, plan.config.seed, repeat)
                tasks[entry] = Task((entry, row.label), work.damage, images, arguments)
        self._run("corrupt", tasks.values(), len(tasks))

    def train(self, columns: Sequence[Column]) -> None:
        plan = self.plan
        tasks = {}
        for column in columns:
            for name, part in column.method.parts().items():
                entry = plan.part(column, part)
                if entry not in tasks and self._part(entry, part) is None:
                    if not getattr(part, "stored", True):
                        self._unstored[entry] = None
                    ticket = (entry, f"{column.label} ({name})")
                    arguments = (part, column.augment, plan.config.seed)
                    tasks[entry] = Task(ticket, work.train, plan.data.train, arguments)
        self._run("train", tasks.values(), len(tasks))

    def infer(self) -> None:
        """Run every stage, training only the columns that have something left to predict."""
        self._refuse_missing_pixels()
        self.corrupt()
        seen: set[Entry] = set()  # two labels may name the same cell
        missing = []
        for column in self.plan.config.columns:
            entries = self._missing(column) - seen
            seen |= entries
            missing += [(column, entries)] if entries else []
        self.train([column for column, _ in missing])
        tasks = (task for pair in missing for task in self._inference_tasks(*pair))
        self._run("infer", tasks, len(seen))

    def kit(self, column: Column) -> work.Kit | None:
        """The column's trained model, or None if a part of it failed."""
        plan, data = self.plan, self.plan.data
        parts = {
            name: self._part(plan.part(column, part), part)
            for name, part in column.method.parts().items()
        }
        if any(part is None for part in parts.values()):
            return None
        domain = Domain(data.train.classes, data.train.shape, data.scale)
        return work.Kit(plan.model_key(column), column.method, domain, parts)

    def output(self, entry: Entry, kind: Any) -> Any | None:
        """A stored output of inference. It is read once, since a warm run does little else."""
        if self._outputs.get(entry) is None:
            self._outputs[entry] = self.cache.read(entry, kind)
        return self._outputs[entry]

    def failure(self, column: Column, row: Row) -> str | None:
        """Why the cell could not be computed in this run."""
        entries = list(self.plan.parts(column).values())
        for repeat in range(self.plan.config.draws(row)):
            entries += [self.plan.corrupted(row, repeat), *self.plan.chunks(column, row, repeat)]
        return next((self.failures[entry] for entry in entries if entry in self.failures), None)

    def _refuse_missing_pixels(self) -> None:
        unable = [
            column.label for column in self.plan.config.columns if not column.method.takes_nan
        ]
        incomplete = np.flatnonzero(np.isnan(self.plan.data.test.flat).any(axis=1))
        if unable and len(incomplete):
            raise InputError(
                f"test image {incomplete[0] + 1} has missing (NaN) pixels, which "
                f"{', '.join(unable)} cannot take; fill them in, or use the kind `gp`"
            )

    def _part(self, entry: Entry, part: Any) -> Any | None:
        if not getattr(part, "stored", True):
            return self._unstored.get(entry)
        return self.cache.read(entry, result_type(part))

    def _missing(self, column: Column) -> set[Entry]:
        wanted: dict[Entry, Any] = {
            entry: Predictions
            for draw in self.plan.draws()
            if self.plan.corrupted(*draw) not in self.failures
            for entry in self.plan.chunks(column, *draw)
        }
        if pictures := self.plan.pictures(column):
            wanted[pictures] = work.Pictures
        return {entry for entry, kind in wanted.items() if self.output(entry, kind) is None}

    def _inference_tasks(self, column: Column, missing: set[Entry]) -> Iterator[Task]:
        plan, test = self.plan, self.plan.data.test
        if (kit := self.kit(column)) is None:
            return
        if (pictures := plan.pictures(column)) in missing:
            yield Task((pictures, column.label), work.draw, kit, (plan.config.seed,))
        shown = np.isin(np.arange(len(test)), plan.shown)
        for row, repeat in plan.draws():
            chunks = {e: r for e, r in plan.chunks(column, row, repeat).items() if e in missing}
            missing -= set(chunks)
            damaged = self.cache.read(plan.corrupted(row, repeat), Damaged) if chunks else None
            for entry, rows in chunks.items():
                if damaged is None or not self.failures.keys().isdisjoint(chunks):
                    break
                groups = test.groups[rows] if column.method.needs_groups else None
                images, mask = damaged.images[rows], damaged.mask[rows]
                chunk = Chunk(images, groups, test.images[rows], mask, shown[rows])
                yield Task((entry, f"{column.label} on {row.label}"), work.predict, kit, (chunk,))

    def _run(self, stage: str, tasks: Iterable[Task], total: int) -> None:
        start = time.perf_counter()
        if total:
            with tqdm(total=total, desc=stage, unit="task", disable=not self.progress) as bar:
                for task, result in self.executor.run(tasks):
                    entry, about = task.ticket
                    self._keep(entry, about, result)
                    bar.set_postfix_str(about, refresh=False)
                    bar.update()
        self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - start

    def _keep(self, entry: Entry, about: str, result: Any) -> None:
        if isinstance(result, Failure):
            message = f"{about} failed: {result.cause}"
            if message not in self.failures.values():
                log.error("%s", message)
            self.failures[entry] = message
        elif entry in self._unstored:
            self._unstored[entry] = result
        else:
            self.cache.write(entry, result, f"{self.plan.config.name}: {about}")
