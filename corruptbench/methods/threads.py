"""Spread batches over as many threads as BLAS is allowed, with BLAS itself on one."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


def for_each(work: Callable[[slice], None], batches: Sequence[slice]) -> None:
    """Run `work` on every batch.

    Following the BLAS limit means that `OMP_NUM_THREADS`, `threadpool_limits` and the worker
    processes of joblib and of the pipeline all hold here too: nothing is oversubscribed.
    """
    with _ONE_BLAS_THREAD.held() as allowed:
        threads = min(allowed, len(batches))
        if threads <= 1:
            for batch in batches:
                work(batch)
            return
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, batches))


class _SharedLimit:
    """BLAS's limit is the whole process's, so the first caller sets it and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limit = ExitStack()

    @contextmanager
    def held(self) -> Iterator[int]:
        """Gives the threads that BLAS had, which is one for all but the first caller."""
        with self._lock:
            allowed = min((library["num_threads"] for library in _blas().info()), default=1)
            if not self._callers:
                self._limit.enter_context(_blas().limit(limits=1))
            self._callers += 1
        try:
            yield allowed
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    self._limit.close()


_ONE_BLAS_THREAD = _SharedLimit()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
