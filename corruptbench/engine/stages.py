"""Corrupt, train and infer: each does what the cache lacks, and only the driver writes to it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from corruptbench.columns.fitted import FittedColumn
from corruptbench.columns.predictions import Predictions
from corruptbench.config.schema import Column, Row
from corruptbench.engine import training, work
from corruptbench.engine.checks import check_sample
from corruptbench.engine.disk import announce_disk
from corruptbench.engine.outputs import Outputs, TaskInfo
from corruptbench.engine.pieces import ChunkSource, Script
from corruptbench.engine.plan import ModelPlan, Plan, Run
from corruptbench.engine.rounds import train_in_rounds
from corruptbench.errors import InputError
from corruptbench.executors.in_driver import DriverExecutor
from corruptbench.executors.progress import tracked
from corruptbench.executors.tasks import Executor, Task
from corruptbench.images import Images, InMemory
from corruptbench.methods.part import result_type
from corruptbench.store.cache import Entry

_BYTES_AN_ANSWER, _BYTES_AN_ENTRY = 20, 8000
_Sendable = TypeVar("_Sendable", ChunkSource, Script, Images)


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
        self._train([model for column in columns for model in self.plan.models(column)])

    def infer(self) -> None:
        """Run every stage, training only the models that have something left to do."""
        plan = self.plan
        if trained := [column.label for column in plan.config.columns if column.is_trained]:
            plan.data.require_unseen_test(trained[0])
        seen: set[Entry] = set()  # two labels may name the same cell
        pending: dict[str, list[Run]] = {}  # by model
        for run in (run for column in plan.config.columns for run in plan.runs(column)):
            missing = {
                entry: episode
                for entry, episode in run.episodes.items()
                if entry not in seen and self.outputs.answer(entry, Predictions) is None
            }
            seen.update(missing)
            if not self.is_inspected(run.model) or missing:
                pending.setdefault(run.model.column.key, []).append(run._replace(episodes=missing))
        models = [runs[0].model for runs in pending.values()]
        self._refuse_missing_pixels(models)
        sizes = [len(e) for runs in pending.values() for run in runs for e in run.episodes.values()]
        size = sum(sizes) * _BYTES_AN_ANSWER + len(sizes) * _BYTES_AN_ENTRY
        announce_disk("the predictions", size, self.outputs.cache.home)
        self._train(models)
        for executor, travels in (self.executor, True), (DriverExecutor(), False):
            jobs = [pending[m.column.key] for m in models if m.column.kind.travels == travels]
            if self.outputs.strict and len(jobs) > 1:  # or the last one's fault would show late
                bare = [[runs[0]._replace(episodes={})] for runs in jobs]
                trials = [task for runs in bare for task in self._inference_tasks(runs)]
                self._run("try", trials, len(trials), executor)
            total = sum(len(e) for runs in jobs for run in runs for e in run.episodes.values())
            total += sum(not self.is_inspected(runs[0].model) for runs in jobs)
            tasks = (task for runs in jobs for task in self._inference_tasks(runs))
            self._run("infer", tasks, total, executor)
        for model in models:
            self.is_inspected(model)

    def inspection(self, model: ModelPlan) -> work.Inspection | None:
        return model.inspection and self.outputs.answer(model.inspection, work.Inspection)

    def is_inspected(self, model: ModelPlan) -> bool:
        """False while its inspection is still to come. A fault that it found fails the model."""
        if (found := self.inspection(model)) and found.fault:
            self.outputs.fail(model.column.key, model.label, found.fault)
        return bool(found or not model.inspection or model.column.key in self.failures)

    def fitted(self, model: ModelPlan) -> FittedColumn | None:
        """None if its training failed."""
        parts = {
            name: self.outputs.part(model.parts[name], result_type(part))
            for name, part in model.column.kind.parts().items()
        }
        if any(part is None for part in parts.values()):
            return None
        if (repair := model.column.repair) and model.repair_training:
            if (learned := model.repair_training.learned(self.outputs)) is None:
                return None
            repair = repair.assemble(learned)
        return replace(model.column, parts=parts, repair=repair)

    def failure(self, column: Column, row: Row) -> str | None:
        """Why the cell could not be computed in this run."""
        runs = (run for runs in self.plan.cell(column, row) for run in runs)
        return next(filter(None, map(self._failure, runs)), None)

    def _failure(self, run: Run) -> str | None:
        if not self.failures:
            return None
        needed = [*run.model.learned, run.model.column.key, run.model.inspection, *run.episodes]
        return next(
            (self.failures[name] for name in needed if name and name in self.failures), None
        )

    def _refuse_missing_pixels(self, models: Sequence[ModelPlan]) -> None:
        """Before any work, where looking is cheap. A worker looks at every chunk anyway."""
        unable = dict.fromkeys(model.label for model in models if not model.column.takes_nan)
        pixels = self.plan.data.test.pixels
        if unable and isinstance(pixels, InMemory) and pixels.values.dtype.kind == "f":
            positions = np.arange(len(pixels.values))
            work.refuse_missing_pixels(pixels.values, positions, ", ".join(unable))

    def _train(self, models: Sequence[ModelPlan]) -> None:
        missing = {}
        for model in models:
            for name, part in (kind := model.column.kind).parts().items():
                entry = model.parts[name]
                if entry not in missing and self.outputs.part(entry, result_type(part)) is None:
                    info = TaskInfo(entry, f"{model.label} ({name})", kind.traits.caches_parts)
                    missing[entry] = info, (part, model.recipe)
        images = self.plan.data.train
        sent = self._sent(images) if missing and images else None
        tasks = (Task(info, training.train, sent, job) for info, job in missing.values())
        self._run("train", tasks, len(missing))
        repairs = [
            (r, f"the repair of {m.label}") for m in models[::-1] if (r := m.repair_training)
        ]
        if repairs and images:
            start = time.perf_counter()
            train_in_rounds(repairs, images, self.outputs, self.executor, self.progress)
            self.seconds["train"] += time.perf_counter() - start

    def _inference_tasks(self, runs: list[Run]) -> Iterator[Task]:
        """Of one model. They stop once it has failed, which its inspection may show at any time."""
        if (fitted := self.fitted(model := runs[0].model)) is None:
            return
        stored = self.outputs.unkeyed.keys().isdisjoint(model.learned)
        info = partial(TaskInfo, stored=stored, model=(fitted.key, model.label))
        if model.inspection and not self.is_inspected(model):
            clean = self._sent(check_sample(self.plan.data.test)) if fitted.is_checked else None
            yield Task(
                info(model.inspection, model.label),
                work.inspect,
                fitted,
                (clean, model.recipe.seed),
            )
        for run in runs:
            for entry, episode in run.episodes.items():
                about = f"{model.label} on {run.row.label}"
                about += " and the rows streamed with it" * (len(episode.visits) > 1)
                self.is_inspected(model)
                if self._failure(run):
                    break
                try:
                    script = self._sent(episode.script())
                except InputError as error:
                    self.outputs.fail(entry, about, str(error))
                    break
                yield Task(info(entry, about, images=len(episode)), work.predict, fitted, (script,))

    def _sent(self, pixels: _Sendable) -> _Sendable:
        return pixels if self.executor.shares_disk else pixels.loaded()

    def _run(
        self, stage: str, tasks: Iterable[Task], total: int, executor: Executor | None = None
    ) -> None:
        start = time.perf_counter()
        if total:
            finished = tracked(executor or self.executor, tasks, total, stage, self.progress)
            with closing(finished):  # so that the bar ends before any message
                for task, result in finished:
                    self.outputs.keep(task.info, result)
        self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - start
