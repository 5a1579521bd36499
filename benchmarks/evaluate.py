"""`evaluate` with a hub model, from an empty cache, beside the network's own time in that run.

Usage: python -m benchmarks.evaluate MODEL IMAGES [BUDGET]
"""

import os
import subprocess
import sys
import tempfile
import time

import pandas as pd

from benchmarks.measuring import show

JOBS = 2
LOADING = (
    "import sys, transformers as t; t.AutoModelForImageClassification.from_pretrained(sys.argv[1])"
)


def seconds_to_load(model: str) -> float:
    """In as many bare processes as there are workers."""
    start, command = time.perf_counter(), [sys.executable, "-c", LOADING, model]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(JOBS)]
    if any(process.wait() for process in processes):
        raise RuntimeError(f"{model} did not load")
    return time.perf_counter() - start


def main(model: str, images: str, budget: str = "3000") -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "corruptbench", "evaluate", model, images]
        options = [f"--budget={budget}", f"--jobs={JOBS}", f"--out={folder}/report"]
        start = time.perf_counter()
        subprocess.run(
            command + options, env=os.environ | {"CORRUPTBENCH_HOME": folder}, check=True
        )
        whole = time.perf_counter() - start
        cells = pd.read_csv(f"{folder}/report/cells.csv")
    answering, loading = (cells.n * cells.ms_per_image).sum() / 1000 / JOBS, seconds_to_load(model)
    rest = whole - answering - loading
    parts = {
        "the whole command": whole,
        f"the network, answering {cells.n.sum():,} images": answering,
        "the network, loading in a bare process": loading,
        "all else: decoding, drawing, the trial on clean images, the report": rest,
    }
    lines = [[name, f"{s:.0f}", f"{100 * s / answering:.0f}"] for name, s in parts.items()]
    show(f"{model}, {JOBS} cores", [["", "seconds", "% of answering"], *lines])


if __name__ == "__main__":
    main(*sys.argv[1:])
