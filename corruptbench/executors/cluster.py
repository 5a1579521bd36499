"""Workers on a Dask cluster. All they need travels with the tasks, so they need no shared disk."""

import logging
import multiprocessing
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import dask
import distributed

from corruptbench.errors import InputError
from corruptbench.executors.tasks import Failure, Task, perform
from corruptbench.keys.installation import installation

_PATIENCE_SECONDS = 6
_WATCH_SECONDS = 2
_TASKS_AHEAD_PER_THREAD = 2

log = logging.getLogger(__name__)


class ClusterExecutor:
    shares_disk = False

    def __init__(self, address: str) -> None:
        self._address = address
        # Dask would advise scattering each model; `run` says why we do not.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        try:
            self._client = distributed.Client(address, timeout=_PATIENCE_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler: no Dask scheduler answers at {address} ({error}); "
                "start one with `dask scheduler`"
            ) from None
        self._running: dict[Any, tuple[Task, float]] = {}
        self._closed = threading.Event()
        threading.Thread(target=self._watch_workers, daemon=True).start()

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Any]]:
        running = self._running = {}
        shared, remote = None, None
        for task in tasks:
            if task.shared is not shared:
                # Submitted, not scattered: the scheduler keeps a copy, so it outlives a worker.
                shared, remote = task.shared, self._submit(_Sealed(_unchanged, task.shared))
            call = _Sealed(_perform, task.function, task.arguments, installation())
            running[self._submit(call, remote)] = task, time.monotonic()
            while len(running) > _TASKS_AHEAD_PER_THREAD * sum(self._client.nthreads().values()):
                yield self._finished()
        while running:
            yield self._finished()

    def running(self) -> list[tuple[Task, float]]:
        return list(self._running.values())

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _watch_workers(self) -> None:
        """Dask waits in silence when it has no worker, at the start or once the last has died."""
        had_workers = True
        with suppress(Exception):  # a lost scheduler is reported by the run itself
            while not self._closed.wait(_WATCH_SECONDS):
                has_workers = bool(self._client.nthreads())
                if had_workers and not has_workers:
                    advice = f"start one with `dask worker {self._address}`"
                    log.warning("waiting for a worker; %s", advice)
                had_workers = has_workers

    def _submit(self, function: Any, *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, key=f"corruptbench-{uuid.uuid4().hex}")

    def _finished(self) -> tuple[Task, Any]:
        try:
            future = distributed.wait(list(self._running), return_when="FIRST_COMPLETED").done.pop()
        except CancelledError:
            raise InputError(f"--scheduler: the scheduler at {self._address} went away") from None
        task, _ = self._running.pop(future)
        try:
            return task, future.result()
        except distributed.KilledWorker:
            return task, Failure("every Dask worker that tried it died")
        except Exception as error:
            return task, Failure(f"on the cluster: {type(error).__name__}: {error}")


class _Sealed:
    """A call that Dask does not take apart in search of futures, as it would a `partial`."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments

    def __call__(self, *first: Any) -> Any:
        return self._function(*first, *self._arguments)


def _unchanged(value: Any) -> Any:
    return value


def _perform(shared: Any, function: Any, arguments: Any, driver: dict[str, str]) -> Any:
    # Dask's workers are daemonic, which would forbid a plug-in to start processes.
    multiprocessing.current_process().daemon = False
    return perform(function, shared, arguments, driver)
