"""What the benchmarks share: the bundled tables' own models and images, and a stopwatch."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from corruptbench.datasets.base import Dataset
from corruptbench.engine.request import Request
from corruptbench.engine.session import open_stages
from corruptbench.images import Array, grey
from corruptbench.methods.training_set import TrainingSet
from corruptbench.report.text.grids import Grid
from corruptbench.report.text.tables import markdown_grid


class Case(NamedTuple):
    data: Dataset
    train: TrainingSet
    damaged: Array  # on the data set's own scale, as a user's images would be
    models: dict[str, Any]


def load_case(config: str, row: str, *columns: str) -> Case:
    """Models come from the cache, and are trained if they are not there."""
    with open_stages(Request(config, methods=columns, corruptions=(row,), quiet=True)) as stages:
        plan = stages.plan
        stages.train(plan.config.columns)
        bound = plan.bound(plan.config.rows[0])
        damaged = grey(bound.read(0, bound.positions).images)
        models = {}
        for column in plan.config.columns:
            (model,) = plan.models(column)
            estimator, fitted = column.method.estimator, stages.fitted(model)
            models[column.label] = estimator.assemble(fitted.domain, fitted.parts)
    images = plan.data.train
    train = TrainingSet(grey(images.read()), images.labels, images.classes, images.groups)
    return Case(plan.data, train, plan.data.scale.denormalise(damaged), models)


def seconds(work: Callable[[], object], rounds: int = 3) -> float:
    """The best of a few rounds: the first may compile, and any may be disturbed."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def seconds_in_turns(*works: Callable[[], object], least: float = 60) -> list[float]:
    """The best time of each, taken in turns so that a slow spell falls on all alike."""
    rounds: list[list[float]] = []
    while len(rounds) < 3 or sum(map(sum, rounds)) < least:
        rounds.append([seconds(work, rounds=1) for work in works])
    return [min(times) for times in zip(*rounds, strict=True)]


def show(title: str, rows: list[list[str]]) -> None:
    print(f"### {title}\n\n{markdown_grid(Grid(title, '', rows))}\n", flush=True)
