"""Every method, with its defaults, on 3,000 images of 64×64: time and peak memory, on one thread.

The images are MNIST digits, enlarged. Each method runs in a fresh process.
"""

import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy.ndimage import zoom
from threadpoolctl import threadpool_limits

from benchmarks.measuring import show
from corruptbench.config.load import load_config
from corruptbench.corruptions.noise import Impulse
from corruptbench.engine.session import plan_for
from corruptbench.images import Array
from corruptbench.methods import METHODS
from corruptbench.settings import load_kind
from corruptbench.store.cache import Cache

TRAINING, TESTING, SIDE = 3000, 512, 64


def peak_gib() -> float:
    """Linux's high-water mark. Unlike `getrusage`, it is not inherited from the parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**20


def measure(kind: str, images: Array, labels: Array) -> list[str]:
    model = load_kind(METHODS, kind)()
    damaged = Impulse(0.2)(images[TRAINING:], np.random.default_rng(0)).images
    threadpool_limits(1)
    start = time.perf_counter()
    model.fit(images[:TRAINING], labels[:TRAINING])
    fitting = time.perf_counter() - start
    model.predict(damaged[:2])
    start = time.perf_counter()
    accuracy = model.score(damaged, labels[TRAINING:])
    each = (time.perf_counter() - start) / TESTING
    peak = peak_gib()
    return [kind, f"{fitting:.1f}", f"{1000 * each:.2f}", f"{peak:.1f}", f"{100 * accuracy:.1f}"]


def main(kinds: list[str]) -> None:
    digits = plan_for(load_config("mnist"), Cache.default(), progress=False).data.train
    digits = digits.take(slice(TRAINING + TESTING))
    images = zoom(digits.read()[..., 0], (1, SIDE / 28, SIDE / 28), order=1)
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        jobs = [pool.submit(measure, kind, images, digits.labels) for kind in kinds]
        rows = [job.result() for job in jobs]
    header = ["kind", "fit, s", "predict, ms an image", "peak, GiB", "accuracy at T=0.2, %"]
    show(f"{TRAINING:,} training images of {SIDE}×{SIDE}", [header, *rows])


if __name__ == "__main__":
    main(sys.argv[1:] or [k for k in METHODS if not load_kind(METHODS, k).takes_any_size])
