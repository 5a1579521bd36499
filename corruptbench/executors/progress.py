"""A stage's progress bar, which names the task that has been running longest."""

import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from corruptbench.executors.tasks import Executor, Task

_REFRESH_SECONDS = 1.0


def tracked(
    executor: Executor, tasks: Iterable[Task], total: int, stage: str, show: bool
) -> Generator[tuple[Task, Any], None, None]:
    """`executor.run(tasks)` under a bar. A task's `info` has its name and its `images`."""
    with progress_bar(executor, stage, total, show) as count:
        for task, result in executor.run(tasks):
            yield task, result
            count(task.info.images)


@contextmanager
def progress_bar(
    executor: Executor, stage: str, total: int, show: bool, finished: int = 0
) -> Iterator[Callable[[int], object]]:
    """Gives a function that counts more of the `total` as finished."""
    if not show or not total:
        yield lambda _: None
        return
    done = threading.Event()
    with _Bar(executor, total=total, initial=finished, desc=stage) as bar:
        ticker = threading.Thread(target=_refresh, args=(bar, done), daemon=True)
        ticker.start()
        try:
            yield bar.update
        finally:
            done.set()
            ticker.join()


class _Bar(tqdm):  # type: ignore[type-arg]
    def __init__(self, executor: Executor, **options: Any) -> None:
        self._executor = executor
        # Without the rate, which would crowd out the name on a narrow terminal.
        layout = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}{postfix}]"
        # The time left is from the pace of many tasks, since workers finish them in bursts.
        super().__init__(bar_format=layout, smoothing=0.05, **options)

    @property
    def format_dict(self) -> Any:
        name = None
        if running := self._executor.running():
            task, start = min(running, key=lambda pair: pair[1])
            name = f"{task.info.about} for {self.format_interval(time.monotonic() - start)}"
        return {**super().format_dict, "postfix": name}


def _refresh(bar: _Bar, done: threading.Event) -> None:
    # A log keeps every redrawing, so there they thin out as the stage goes on.
    growth = 1.0 if sys.stderr.isatty() else 1.05
    pause = _REFRESH_SECONDS
    while not done.wait(pause):
        bar.refresh()
        pause *= growth
