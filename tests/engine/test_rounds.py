from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

from corruptbench.datasets.base import image_set
from corruptbench.engine import rounds
from corruptbench.engine.outputs import Outputs
from corruptbench.engine.rounds import RepairerTraining, train_in_rounds
from corruptbench.executors.tasks import attempt
from corruptbench.images import PixelScale
from corruptbench.store.cache import Cache, Entry

PIXELS = np.random.default_rng(0).random((20, 2, 2))


class Seen(NamedTuple):
    sums: np.ndarray  # of each round's images


@dataclass(frozen=True)
class Summing:
    rounds: int
    stored = True

    def advance(self, images, state, seed) -> Seen:
        return Seen(np.append(state.sums if state else [], images.sum()))

    def finish(self, state) -> Seen:
        return state


class Inline:
    """An executor that is interrupted after so many tasks."""

    shares_disk = False

    def __init__(self, allowed=np.inf):
        self.allowed, self.count = allowed, 0

    def run(self, tasks):
        for task in tasks:
            if self.count == self.allowed:
                raise KeyboardInterrupt
            self.count += 1
            yield task, attempt(task.function, task.shared, task.arguments)

    def running(self):
        return []


def train(home, executor, lengths, pixels=PIXELS):
    images = image_set(pixels, np.zeros(20), np.array(["a"]), PixelScale(0, 1))
    outputs = Outputs(Cache(home), "table")
    courses = [RepairerTraining(Summing(n), 0, Entry("parts", str(n) * 64)) for n in lengths]
    train_in_rounds([(c, "the repairer") for c in courses], images, outputs, executor, True)
    return [course.learned(outputs) for course in courses], outputs


def test_an_interrupted_training_goes_on_from_its_last_round(home, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(rounds, "_MOST_VALUES_A_ROUND", 40)  # so that rounds differ
    with pytest.raises(KeyboardInterrupt):
        train(home, Inline(allowed=5), [2, 6])
    assert len(Cache(home).contents()["parts"]) == 2  # the finished one, and one state
    (resumed,), _ = train(home, second := Inline(), [6])
    assert second.count == 3 and "3/6" in capsys.readouterr().err
    (whole,), _ = train(tmp_path / "other", Inline(), [6])
    assert resumed.sums.tolist() == whole.sums.tolist() and len(set(whole.sums)) == 6
    assert [path.stem[0] for path in Cache(home).contents()["parts"]] == ["2", "6"]


def test_a_failed_round_fails_the_repairer_and_stores_nothing(home):
    learned, outputs = train(home, Inline(), [3], np.where(PIXELS > 0.9, np.nan, PIXELS))
    assert learned == [None] and not Cache(home).contents()["parts"]
    assert "missing (NaN) pixels" in outputs.failures[Entry("parts", "3" * 64)]
