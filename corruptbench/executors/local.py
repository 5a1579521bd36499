"""Worker processes on this machine.

Each has its own pipe and one task at a time, so a worker that dies is known by its task and
harms no other. The standard pools fail every task in flight instead.
"""

import os
import pickle
import queue
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from corruptbench.executors.processes import start_process
from corruptbench.executors.tasks import FEWER_JOBS, Failure, Task
from corruptbench.executors.worker import Environment, Reply, send


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalExecutor:
    shares_disk = True

    def __init__(self, jobs: int, preload: Sequence[str] = ()) -> None:
        """`preload` names modules that the tasks need, to be imported once for all workers."""
        self._jobs, self._preload = jobs, preload
        self._environment = Environment.of_driver()
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, tuple[Task, float]] = {}
        self._finished: queue.SimpleQueue[tuple[_Worker, Any]] = queue.SimpleQueue()

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Any]]:
        try:
            # The next task is drawn, and a result stored, while the workers are busy.
            for task in tasks:
                finished = [self._wait()] if len(self._busy) == self._jobs else []
                self._start(task)
                if finished:
                    yield finished.pop()
            while self._busy:
                yield self._wait()
        finally:
            self._abandon()

    def running(self) -> list[tuple[Task, float]]:
        return list(self._busy.values())

    def close(self) -> None:
        self._abandon()
        while self._idle:
            self._idle.pop().stop()

    def _start(self, task: Task) -> None:
        worker = self._idle.pop() if self._idle else _Worker(self._environment, self._preload)
        self._busy[worker] = task, time.monotonic()
        # A thread for each busy worker, since Windows can wait on only 63 pipes at once.
        deliver = self._finished.put
        threading.Thread(
            target=lambda: deliver((worker, worker.perform(task))), daemon=True
        ).start()

    def _wait(self) -> tuple[Task, Any]:
        while True:
            with suppress(queue.Empty):  # on Windows, Ctrl-C does not interrupt a wait
                worker, result = self._finished.get(timeout=0.5)
                break
        task, _ = self._busy.pop(worker)
        if worker.is_usable:
            self._idle.append(worker)
        return task, result

    def _abandon(self) -> None:
        self._finished = queue.SimpleQueue()
        while self._busy:
            self._busy.popitem()[0].stop()


class _Worker:
    def __init__(self, environment: Environment, preload: Sequence[str]) -> None:
        self._process = start_process(preload)
        self._unsent = [environment]
        self._shared: Any = None
        self._stopping = threading.Lock()
        self._exit_code: int | None = None
        self.is_usable = True

    def perform(self, task: Task) -> Any:
        try:
            # A worker that stopped reading has either said why or died.
            with suppress(ConnectionError):
                self._send(task)
            reply: Reply = pickle.load(self._process.replies)
        except (EOFError, ConnectionError, pickle.UnpicklingError):
            return Failure(f"its worker process died ({_cause(self.stop())})")
        except Exception as error:
            self.stop()
            return Failure(f"it could not be sent to a worker: {type(error).__name__}: {error}")
        if reply.is_last:
            self.stop()
        return reply.result

    def stop(self) -> int | None:
        with self._stopping:
            if self.is_usable:
                self.is_usable = False
                self._exit_code = self._process.stop()
        return self._exit_code

    def _send(self, task: Task) -> None:
        requests = self._process.requests
        if self._unsent:
            send(self._unsent.pop(), requests)
        is_new = task.shared is not self._shared
        self._shared = task.shared
        send(is_new, requests)
        if is_new:
            send(task.shared, requests)
        send((task.function, task.arguments), requests)


def _cause(code: int | None) -> str:
    if code is None or code >= 0:
        return "cause unknown" if code is None else f"exit code {code}"
    name = signal.strsignal(-code) or f"signal {-code}"
    return f"{name}: if memory ran out, {FEWER_JOBS}" if -code == signal.SIGKILL else name
