"""A worker computes on one thread: cores go to workers, and no result depends on their number."""

import os
import sys
from functools import lru_cache

from threadpoolctl import ThreadpoolController

# Read by each library as it loads, and inherited by a plug-in's own processes.
ONE_THREAD = dict.fromkeys(
    (
        "BLIS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
        "ORT_INTRA_OP_NUM_THREADS",
        "RAYON_NUM_THREADS",
        "TF_NUM_INTRAOP_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)


def keep_to_one_thread() -> None:
    """Before each task: a Dask worker may have loaded anything, and a plug-in raised any limit."""
    os.environ.update(ONE_THREAD)
    _thread_pools(len(sys.modules)).limit(limits=1)
    for module, setter in (("torch", "set_num_threads"), ("cv2", "setNumThreads")):
        if set_threads := getattr(sys.modules.get(module), setter, None):
            set_threads(1)


@lru_cache(maxsize=1)
def _thread_pools(modules_imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can add one."""
    return ThreadpoolController()
