"""Spread batches over as many threads as BLAS is allowed, with BLAS itself on one."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import ThreadpoolController


def for_each(work: Callable[[slice], None], batches: Sequence[slice]) -> None:
    """Run `work` on every batch.

    Following the BLAS limit means that `OMP_NUM_THREADS`, `threadpool_limits` and the worker
    processes of joblib and of the pipeline all hold here too: nothing is oversubscribed.
    """
    allowed = min((library["num_threads"] for library in _blas().info()), default=1)
    threads = min(allowed, len(batches))
    with _blas().limit(limits=1):
        if threads <= 1:
            for batch in batches:
                work(batch)
            return
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, batches))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
