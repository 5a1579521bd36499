"""Corrupt, train and infer: each does what the cache lacks, and only the driver writes to it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from corruptbench.columns.fitted import FittedColumn
from corruptbench.columns.predictions import Predictions
from corruptbench.config.schema import Column, Row
from corruptbench.engine import training, work
from corruptbench.engine.checks import check_sample
from corruptbench.engine.disk import announce_disk
from corruptbench.engine.outputs import Outputs, TaskInfo
from corruptbench.engine.pieces import ChunkSource
from corruptbench.engine.plan import ModelPlan, Plan, Run
from corruptbench.engine.rounds import train_in_rounds
from corruptbench.errors import InputError
from corruptbench.executors.in_driver import DriverExecutor
from corruptbench.executors.progress import tracked
from corruptbench.executors.tasks import Executor, Task
from corruptbench.images import InMemory
from corruptbench.methods.part import result_type
from corruptbench.store.cache import Entry

_BYTES_AN_ANSWER, _BYTES_AN_ENTRY = 20, 8000


@dataclass
class Stages:
    plan: Plan
    outputs: Outputs
    executor: Executor
    progress: bool = False
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def failures(self) -> dict[Entry | str, str]:
        return self.outputs.failures

    def corrupt(self) -> None:
        """Try each row's first chunk in a worker. Nothing is kept, as drawing beats reading."""
        rows = self.plan.config.rows
        tasks = (
            Task(
                TaskInfo(Entry("corrupted", row.label), row.label, stored=False),
                work.try_reading,
                None,
                (self._sent(bound.source(0, bound.chunks[0])),),
            )
            for row, bound in zip(rows, map(self.plan.bound, rows), strict=True)
        )
        self._run("corrupt", tasks, len(rows))

    def can_draw(self, row: Row) -> bool:
        return Entry("corrupted", row.label) not in self.failures

    def train(self, columns: Sequence[Column]) -> None:
        self._train([(column, model) for column in columns for model in self.plan.models(column)])

    def infer(self) -> None:
        """Run every stage, training only the models that have something left to predict."""
        plan = self.plan
        if trained := [column.label for column in plan.config.columns if column.is_trained]:
            plan.data.require_unseen_test(trained[0])
        seen: set[Entry] = set()  # two labels may name the same cell
        pending: dict[str, tuple[Column, ModelPlan, list[Run]]] = {}
        for column in plan.config.columns:
            unchecked = {m.key for m in plan.models(column) if not self.is_checked(column, m)}
            for run in plan.runs(column):
                missing = {e: r for e, r in run.chunks.items() if self._lacks(e, seen, Predictions)}
                undrawn = self._lacks(run.model.pictures, set(), work.Pictures)
                if missing or undrawn or run.model.key in unchecked:
                    _, _, runs = pending.setdefault(run.model.key, (column, run.model, []))
                    runs.append(run._replace(chunks=missing))
        self._refuse_missing_pixels([column for column, _, _ in pending.values()])
        sizes = [
            len(r) for *_, runs in pending.values() for run in runs for r in run.chunks.values()
        ]
        size = sum(sizes) * _BYTES_AN_ANSWER + len(sizes) * _BYTES_AN_ENTRY
        announce_disk("the predictions", size, self.outputs.cache.home)
        self._train([(column, model) for column, model, _ in pending.values()])
        for executor, travels in (self.executor, True), (DriverExecutor(), False):
            jobs = [job for job in pending.values() if job[1].column.travels == travels]
            total = sum(len(run.chunks) for *_, runs in jobs for run in runs)
            total += sum(bool(m.pictures) + (not self.is_checked(c, m)) for c, m, _ in jobs)
            tasks = (task for job in jobs for task in self._inference_tasks(*job))
            self._run("infer", tasks, total, executor)
        for column, model, _ in pending.values():
            self.is_checked(column, model)

    def is_checked(self, column: Column, model: ModelPlan) -> bool:
        """False while its trial on clean images is still to come. A fault fails the model."""
        if model.key in self.failures or (entry := self.plan.check(model)) is None:
            return True
        checked = self.outputs.answer(entry, work.Checked)
        if checked is not None and len(checked.fault):
            self.outputs.fail(model.key, column.label, checked.fault.tobytes().decode())
        return checked is not None

    def parts(self, model: ModelPlan) -> dict[str, Any]:
        """One that failed is None."""
        return {
            name: self.outputs.part(model.parts[name], result_type(part))
            for name, part in model.column.parts().items()
        }

    def fitted(self, model: ModelPlan) -> FittedColumn | None:
        parts = self.parts(model)
        if any(part is None for part in parts.values()):
            return None
        repair = model.repair
        if repair and model.course:
            if (learned := model.course.learned(self.outputs)) is None:
                return None
            repair = repair.assemble(learned)
        return FittedColumn(
            model.column, model.domain, parts, model.recipe.input, repair, model.key
        )

    def failure(self, column: Column, row: Row) -> str | None:
        """Why the cell could not be computed in this run."""
        runs = (run for runs in self.plan.cell(column, row) for run in runs)
        return next(filter(None, map(self._failure, runs)), None)

    def _failure(self, run: Run) -> str | None:
        if not self.failures:
            return None
        needed = [*run.model.learned, run.model.key, *run.chunks]
        needed += filter(None, [self.plan.check(run.model)])
        return next((self.failures[name] for name in needed if name in self.failures), None)

    def _lacks(self, entry: Entry | None, seen: set[Entry], kind: type) -> bool:
        if entry is None or entry in seen:
            return False
        seen.add(entry)
        return self.outputs.answer(entry, kind) is None

    def _refuse_missing_pixels(self, columns: Sequence[Column]) -> None:
        """Before any work, where looking is cheap. A worker looks at every chunk anyway."""
        unable = dict.fromkeys(
            column.label for column in columns if column.repair or not column.method.takes_nan
        )
        pixels = self.plan.data.test.pixels
        if unable and isinstance(pixels, InMemory) and pixels.values.dtype.kind == "f":
            positions = np.arange(len(pixels.values))
            work.refuse_missing_pixels(pixels.values, positions, ", ".join(unable))

    def _train(self, models: Sequence[tuple[Column, ModelPlan]]) -> None:
        missing = {}
        for column, model in models:
            for name, part in model.column.parts().items():
                entry = model.parts[name]
                if entry not in missing and self.outputs.part(entry, result_type(part)) is None:
                    info = TaskInfo(entry, f"{column.label} ({name})", model.column.caches_parts)
                    missing[entry] = info, (part, model.recipe)
        images = self.plan.data.train
        if missing and images is not None and not self.executor.shares_disk:
            images = images.loaded()
        tasks = (Task(info, training.train, images, job) for info, job in missing.values())
        self._run("train", tasks, len(missing))
        self._train_repairers(models)

    def _train_repairers(self, models: Sequence[tuple[Column, ModelPlan]]) -> None:
        trainings = [(m.course, f"the repair of {c.label}") for c, m in models[::-1] if m.course]
        if trainings and (images := self.plan.data.train) is not None:
            start = time.perf_counter()
            train_in_rounds(trainings, images, self.outputs, self.executor, self.progress)
            self.seconds["train"] += time.perf_counter() - start

    def _inference_tasks(self, column: Column, model: ModelPlan, runs: list[Run]) -> Iterator[Task]:
        if (fitted := self.fitted(model)) is None:
            return
        stored = self.outputs.unkeyed.keys().isdisjoint(model.learned)
        info_of = partial(TaskInfo, stored=stored, model=(model.key, column.label))
        is_checked = self.is_checked(column, model)
        if not is_checked and (trial := self.plan.check(model)):
            clean = check_sample(self.plan.data.test)
            info = info_of(trial, column.label)
            sent = clean if self.executor.shares_disk else clean.loaded()
            yield Task(info, work.check, fitted, (sent,))
        if model.pictures is not None:
            info = info_of(model.pictures, column.label)
            yield Task(info, work.draw_classes, fitted, (model.recipe.seed,))
        for run in runs:
            bound, about = self.plan.bound(run.row), f"{column.label} on {run.row.label}"
            for entry, rows in run.chunks.items():
                is_checked = is_checked or self.is_checked(column, model)
                if self._failure(run):
                    break
                info = info_of(entry, about)
                try:
                    piece = self._sent(bound.source(run.number, rows))
                except InputError as error:
                    self.outputs.fail(entry, about, str(error))
                    break
                yield Task(info, work.predict, fitted, (piece, np.isin(rows, bound.shown)))

    def _sent(self, piece: ChunkSource) -> ChunkSource:
        return piece if self.executor.shares_disk else piece.loaded()

    def _run(
        self, stage: str, tasks: Iterable[Task], total: int, executor: Executor | None = None
    ) -> None:
        start = time.perf_counter()
        if total:
            for task, result in tracked(
                executor or self.executor, tasks, total, stage, self.progress
            ):
                self.outputs.keep(task.info, result)
        self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - start
