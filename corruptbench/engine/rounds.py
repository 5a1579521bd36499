"""Training repairs. Each round is a task whose state is cached, so a kill costs one round."""

import logging
import math
from collections.abc import Iterable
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
    "last round. For a first look, choose fewer `steps`"
)

log = logging.getLogger(__name__)


class RepairerTraining(NamedTuple):
    part: PartInRounds
    seed: int
    entry: Entry  # of what it learns

    @classmethod
    def on(cls, images_key: str | None, part: PartInRounds, seed: int) -> "RepairerTraining":
        key = key_of(code_of(_advance), images_key, _MOST_VALUES_A_ROUND, part, seed)
        return cls(part, seed, Entry("parts", key))

    @property
    def checkpoints(self) -> list[Entry]:
        """For the state after each round but the last. Only the latest is kept."""
        return [Entry("parts", key_of(self.entry.key, n)) for n in range(self.part.rounds - 1)]

    def learned(self, outputs: Outputs) -> Any | None:
        return outputs.part(self.entry, get_type_hints(self.part.finish)["return"])


class _Progress(NamedTuple):
    training: RepairerTraining
    label: str
    done: int = 0  # rounds
    state: Any = None


def train_in_rounds(
    trainings: Iterable[tuple[RepairerTraining, str]],
    images: Images,
    outputs: Outputs,
    executor: Executor,
    show: bool,
) -> None:
    """Run the rounds that the cache lacks, side by side. Each training has a label for messages."""
    unique = {training.entry: (training, label) for training, label in trainings}
    active = {e: _resumed(*u, outputs) for e, u in unique.items() if u[0].learned(outputs) is None}
    total = sum(progress.training.part.rounds for progress in active.values())
    done = sum(progress.done for progress in active.values())
    if total - done > _ROUNDS_WORTH_SAYING:
        log.info(_LONG_TRAINING, total - done)
    most = max(1, _MOST_VALUES_A_ROUND // math.prod(images.shape))
    if active and len(images) <= most and not executor.shares_disk:
        images = images.loaded()  # once, so that a worker is sent them once

    def next_round(progress: _Progress) -> Task:
        (part, seed, entry), label, done, state = progress
        sample = images
        if len(images) > most:
            indices = rng_for(seed, "round", done).choice(len(images), most, replace=False)
            sample = images.take(np.sort(indices))
            sample = sample if executor.shares_disk else sample.loaded()
        arguments = part, state, seed, done + 1 == part.rounds
        return Task(TaskInfo(entry, label, part.stored), _advance, sample, arguments)

    with progress_bar(executor, "train repairer", total, show, done) as count:
        while active:
            for task, result in executor.run(map(next_round, list(active.values()))):
                training, label, done, _ = active.pop(task.info.entry)
                if isinstance(result, Failure):
                    outputs.keep(task.info, result)
                    continue
                entry = [*training.checkpoints, training.entry][done]
                outputs.keep(task.info._replace(entry=entry), result)
                for earlier in training.checkpoints[:done]:
                    outputs.cache.path(earlier).unlink(missing_ok=True)
                if entry != training.entry:
                    active[training.entry] = _Progress(training, label, done + 1, result)
                count(1)


def _resumed(training: RepairerTraining, label: str, outputs: Outputs) -> _Progress:
    kind = get_type_hints(training.part.advance)["return"]
    for done, entry in reversed(list(enumerate(training.checkpoints, 1))):
        if (state := outputs.cache.read(entry, kind)) is not None:
            return _Progress(training, label, done, state)
    return _Progress(training, label)


def _advance(clean: Images, part: PartInRounds, state: Any, seed: int, is_last: bool) -> Any:
    images = clean.read()
    if np.isnan(images.sum()):
        raise InputError("the training images have missing (NaN) pixels, which it cannot take")
    state = part.advance(images, state, seed)
    return part.finish(state) if is_last else state
