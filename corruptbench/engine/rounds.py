"""Training repairers. Each round is a task whose state is cached, so a kill costs one round."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from corruptbench.engine.outputs import Outputs, TaskInfo
from corruptbench.errors import InputError
from corruptbench.executors.progress import progress_bar
from corruptbench.executors.tasks import Executor, Failure, Task
from corruptbench.images import Images
from corruptbench.keys.fingerprint import code_of, key_of, rng_for
from corruptbench.repairs.base import PartInRounds
from corruptbench.store.cache import Entry

# Of a larger set each round reads another sample, so that memory does not grow with the set.
_MOST_VALUES_A_ROUND = 250_000_000
_ROUNDS_WORTH_SAYING = 10
_LONG_TRAINING = (
    "the repairer has %d rounds of about a minute to train, once; a killed run goes on from its "
    "last round. For a first look, choose fewer `steps`, or other columns with --method"
)

log = logging.getLogger(__name__)


class RepairerTraining(NamedTuple):
    """One repairer's training."""

    part: PartInRounds
    seed: int
    entry: Entry  # of what it learns

    @classmethod
    def on(cls, images_key: str | None, part: PartInRounds, seed: int) -> "RepairerTraining":
        key = key_of(code_of(_advance), images_key, _MOST_VALUES_A_ROUND, part, seed)
        return cls(part, seed, Entry("parts", key))

    @property
    def checkpoints(self) -> list[Entry]:
        """For the state after each round. Only the latest is kept."""
        return [Entry("parts", key_of(self.entry.key, n)) for n in range(self.part.rounds)]

    def learned(self, outputs: Outputs) -> Any | None:
        return outputs.part(self.entry, get_type_hints(self.part.finish)["return"])


@dataclass
class _Progress:
    course: RepairerTraining
    label: str
    done: int = 0  # rounds
    state: Any = None


class Rounds:
    """The rounds that these courses still lack."""

    def __init__(
        self,
        courses: Mapping[RepairerTraining, str],
        images: Images,
        outputs: Outputs,
        executor: Executor,
    ) -> None:
        """`courses` gives each one's name for messages."""
        self._images, self._outputs, self._executor = images, outputs, executor
        self._loaded: Images | None = None
        self._active = {
            course.entry: self._resumed(course, label) for course, label in courses.items()
        }

    def run(self, show: bool) -> None:
        """Several courses advance side by side, one round each at a time."""
        total = sum(progress.course.part.rounds for progress in self._active.values())
        done = sum(progress.done for progress in self._active.values())
        if total - done > _ROUNDS_WORTH_SAYING:
            log.info(_LONG_TRAINING, total - done)
        with progress_bar(self._executor, "train repairer", total, show, done) as count_one:
            while unfinished := self._unfinished():
                for task, state in self._executor.run(map(self._task, unfinished)):
                    if isinstance(state, Failure):
                        self._outputs.keep(task.info, state)
                        del self._active[task.info.entry]
                    else:
                        self._keep(self._active[task.info.entry], state)
                        count_one()

    def _unfinished(self) -> list[_Progress]:
        for progress in list(self._active.values()):
            if progress.done == progress.course.part.rounds:
                self._finish(progress)
        return list(self._active.values())

    def _resumed(self, course: RepairerTraining, label: str) -> _Progress:
        kind = get_type_hints(course.part.advance)["return"]
        for done, entry in reversed(list(enumerate(course.checkpoints, 1))):
            if (state := self._outputs.cache.read(entry, kind)) is not None:
                return _Progress(course, label, done, state)
        return _Progress(course, label)

    def _task(self, progress: _Progress) -> Task:
        (part, seed, entry), images = progress.course, self._images
        most = max(1, _MOST_VALUES_A_ROUND // math.prod(images.shape))
        if len(images) > most:
            rows = rng_for(seed, "round", progress.done).choice(len(images), most, replace=False)
            images = images.take(np.sort(rows))
        if not self._executor.shares_disk:
            if self._loaded is None or images is not self._images:
                self._loaded = images.loaded()
            images = self._loaded
        return Task(TaskInfo(entry, progress.label), _advance, images, (part, progress.state, seed))

    def _keep(self, progress: _Progress, state: Any) -> None:
        checkpoints = progress.course.checkpoints
        about = f"{progress.label}, after round {progress.done + 1}"
        self._outputs.keep(TaskInfo(checkpoints[progress.done], about), state)
        self._delete(checkpoints[: progress.done])
        progress.done, progress.state = progress.done + 1, state

    def _finish(self, progress: _Progress) -> None:
        part, _, entry = progress.course
        self._outputs.keep(TaskInfo(entry, progress.label), part.finish(progress.state))
        self._delete(progress.course.checkpoints)
        del self._active[entry]

    def _delete(self, entries: list[Entry]) -> None:
        for entry in entries:
            self._outputs.cache.path(entry).unlink(missing_ok=True)


def _advance(clean: Images, part: PartInRounds, state: Any, seed: int) -> Any:
    images = clean.read()
    if np.isnan(images.sum()):
        raise InputError("the training images have missing (NaN) pixels, which it cannot take")
    return part.advance(images, state, seed)
