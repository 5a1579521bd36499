"""Spread batches over as many threads as BLAS is allowed, with BLAS itself on one."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_LIMITING = threading.Lock()


def for_each(work: Callable[[slice], None], batches: Sequence[slice]) -> None:
    """Run `work` on every batch.

    Following the BLAS limit means that `OMP_NUM_THREADS`, `threadpool_limits` and the worker
    processes of joblib and of the pipeline all hold here too: nothing is oversubscribed.
    """
    with _taking_blas_threads() as allowed:
        threads = min(allowed, len(batches))
        if threads <= 1:
            for batch in batches:
                work(batch)
            return
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, batches))


@contextmanager
def _taking_blas_threads() -> Iterator[int]:
    """Put BLAS on one thread, and give how many it had. A caller that comes meanwhile gets one."""
    # The limit is the whole process's: a second caller would save the 1, and restore it for good.
    if not _LIMITING.acquire(blocking=False):
        yield 1
        return
    try:
        allowed = min((library["num_threads"] for library in _blas().info()), default=1)
        with _blas().limit(limits=1):
            yield allowed
    finally:
        _LIMITING.release()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
