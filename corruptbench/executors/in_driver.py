"""Tasks run by the driver itself, one after another, for what cannot be copied to a worker."""

from collections.abc import Iterable, Iterator
from typing import Any

from corruptbench.executors.tasks import Task, attempt


class DriverExecutor:
    """It leaves the caller's threads as they are, so a network may use every core."""

    shares_disk = True

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Any]]:
        return ((task, attempt(task.function, task.shared, task.arguments)) for task in tasks)

    def running(self) -> list[tuple[Task, float]]:
        return []

    def close(self) -> None:
        pass
