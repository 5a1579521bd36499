"""Fit time against the number of images, for the replicated and the dense Gaussian process.

Run `python -m benchmarks.gp_scaling`. The images are synthetic, 28×28, and of one class.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from threadpoolctl import threadpool_limits

from corruptbench.images import Array
from corruptbench.methods.gp import class_models, empirical
from corruptbench.methods.gp.kernels import correlation

SHAPE = (28, 28)
COUNTS = (1, 2, 4, 8, 100, 1_000, 10_000, 60_000)
MOST_DENSE, REFERENCE = 8, 100
THREADS = 1


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def dense_fit(images: Array) -> Array:
    """One solve on every pixel of every image, with the hyper-parameters already known."""
    pixels = np.argwhere(np.ones(SHAPE))
    joint = np.tile(correlation("gaussian", pixels, pixels, 2.0), (len(images), len(images)))
    joint[np.diag_indices_from(joint)] += 0.25
    return cho_solve(cho_factor(joint.T, overwrite_a=True), images.ravel())


def measure(images: Array) -> tuple[float, float, float | None]:
    summarise = partial(empirical.summarise, images, np.zeros(len(images), dtype=int))
    sample = summarise()
    fit = partial(class_models.fit, sample, SHAPE, "gaussian", partial(class_models.white, sample))
    dense = seconds(partial(dense_fit, images), 2) if len(images) <= MOST_DENSE else None
    return seconds(summarise, 3), seconds(fit, 5), dense


def main() -> None:
    rng = np.random.default_rng(0)
    rows, columns = np.indices(SHAPE)
    ring = 2 * np.exp(-((np.hypot(rows - 14, columns - 14) - 7) ** 2) / 8).ravel() - 1
    images = 0.5 * rng.standard_normal((max(COUNTS), ring.size), dtype=np.float32)
    images += ring
    with threadpool_limits(THREADS):
        times = {count: measure(images[:count]) for count in COUNTS}

    unit = times[REFERENCE][1]
    print(f"CPU time on {THREADS} thread; 1 is our fit at {REFERENCE} images ({unit:.3f} s).\n")
    print("| images | one pass | fit, with the search | dense, one solve | dense matrix, GiB |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    for count, row in times.items():
        ratios = " | ".join("not run" if took is None else f"{took / unit:.2f}" for took in row)
        print(f"| {count:,} | {ratios} | {8 * (count * ring.size) ** 2 / 2**30:,.2f} |")


if __name__ == "__main__":
    main()
