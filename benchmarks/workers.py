"""What local workers cost: to start, to keep, and for each task.

python -m benchmarks.workers
"""

import operator
import time
from contextlib import closing

import psutil

from benchmarks.footprint import memory_in_use
from corruptbench.executors.local import LocalExecutor
from corruptbench.executors.tasks import Task

TASKS = 300


def cpu_seconds() -> float:
    driver = psutil.Process()
    return sum(sum(p.cpu_times()[:2]) for p in [driver, *driver.children(recursive=True)])


def main() -> None:
    def run(count: int) -> tuple[float, int]:
        before = cpu_seconds()
        list(executor.run([Task(None, operator.not_, None, ())] * count))
        seconds = cpu_seconds() - before
        time.sleep(0.1)
        return seconds, sum(map(memory_in_use, psutil.Process().children()))

    with closing(LocalExecutor(2)) as executor:
        (start, one), (_, two), (tasks, _) = run(1), run(2), run(TASKS)
    print(f"CPU seconds until the first result: {start:.2f}")
    print(f"CPU milliseconds for an empty task: {1000 * tasks / TASKS:.2f}")
    print(f"memory of two idle workers, times that of one: {two / one:.2f}")


if __name__ == "__main__":
    main()
