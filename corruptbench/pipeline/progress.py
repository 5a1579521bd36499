"""A stage's progress bar, which names the task that has been running longest."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

from tqdm import tqdm

from corruptbench.pipeline.tasks import Executor, Task

_REFRESH_SECONDS = 1.0


def tracked(
    executor: Executor, tasks: Iterable[Task], total: int, stage: str, show: bool
) -> Iterator[tuple[Task, Any]]:
    """`executor.run(tasks)` under a bar. A task is named by `task.ticket[1]`."""
    if not show or not total:
        yield from executor.run(tasks)
        return
    done = threading.Event()
    with _Bar(executor, total=total, desc=stage, unit="task") as bar:
        ticker = threading.Thread(target=_refresh, args=(bar, done), daemon=True)
        ticker.start()
        try:
            for finished in executor.run(tasks):
                yield finished
                bar.update()
        finally:
            done.set()
            ticker.join()


class _Bar(tqdm):  # type: ignore[type-arg]
    def __init__(self, executor: Executor, **options: Any) -> None:
        self._executor = executor
        # Without the rate, which would crowd out the name on a narrow terminal.
        layout = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}{postfix}]"
        super().__init__(bar_format=layout, **options)

    @property
    def format_dict(self) -> Any:
        name = None
        if running := self._executor.running():
            task, start = min(running, key=lambda pair: pair[1])
            name = f"{task.ticket[1]} for {self.format_interval(time.monotonic() - start)}"
        return {**super().format_dict, "postfix": name}


def _refresh(bar: _Bar, done: threading.Event) -> None:
    # A log keeps every redrawing, so there they thin out as the stage goes on.
    growth = 1.0 if sys.stderr.isatty() else 1.05
    pause = _REFRESH_SECONDS
    while not done.wait(pause):
        bar.refresh()
        pause *= growth
