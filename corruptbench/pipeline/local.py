"""Worker processes on this machine.

Each has its own pipe and one task at a time, so a worker that dies is known by its task and
harms no other. The standard pools fail every task in flight instead.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import Any

from corruptbench.pipeline.tasks import Failure, Task, perform


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalExecutor:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._idle: list[_Worker] = []
        self._busy: dict[Any, tuple[_Worker, Task]] = {}

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Any]]:
        # The next task is drawn, and a result stored, while the workers are busy.
        for task in tasks:
            finished = self._wait() if len(self._busy) == self._jobs else None
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy[worker.connection] = worker, task
            worker.start(task)
            if finished:
                yield finished
        while self._busy:
            yield self._wait()

    def close(self) -> None:
        for worker in self._idle + [worker for worker, _ in self._busy.values()]:
            worker.stop()
        self._idle, self._busy = [], {}

    def _wait(self) -> tuple[Task, Any]:
        worker, task = self._busy.pop(wait(list(self._busy))[0])
        try:
            result = worker.connection.recv()
        except (EOFError, OSError):
            return task, Failure(f"its worker process died ({worker.stop(patience=5)})")
        self._idle.append(worker)
        return task, result


class _Worker:
    def __init__(self) -> None:
        context: Any = multiprocessing.get_context("spawn")
        if sys.platform == "linux":  # workers share one import of the libraries
            context = multiprocessing.get_context("forkserver")
            context.set_forkserver_preload(["corruptbench.pipeline.work"])
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with _interrupts_held():
            self._process.start()
        theirs.close()
        self._shared: Any = None

    def start(self, task: Task) -> None:
        news = [] if task.shared is self._shared else [task.shared]
        self._shared = task.shared
        with suppress(OSError):  # a dead worker is noticed when its result is awaited
            self.connection.send((task.function, news, task.arguments))

    def stop(self, patience: float = 0) -> str:
        self._process.join(patience)
        self._process.kill()
        self._process.join()
        self.connection.close()
        code = self._process.exitcode
        return f"exit code {code}" if code >= 0 else signal.strsignal(-code) or f"signal {-code}"


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits the blocked signal, so Ctrl-C during its imports prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the driver
    os.dup2(2, 1)  # what a plug-in prints must not land among the results
    sys.stdout = sys.stderr
    os.environ["OMP_NUM_THREADS"] = "1"  # for libraries that a plug-in has yet to load
    threading.Thread(target=_die_with_driver, daemon=True).start()
    multiprocessing.current_process().daemon = False  # a plug-in may start processes of its own
    shared = None
    with suppress(EOFError, OSError):
        while True:
            function, news, arguments = connection.recv()
            shared = news[0] if news else shared
            connection.send(perform(function, shared, arguments))


def _die_with_driver() -> None:
    driver = multiprocessing.parent_process()
    assert driver is not None
    driver.join()
    os._exit(1)
