"""The peak memory of `corruptbench repair` on a colour file at the limit of 80 megapixels.

Usage: python -m benchmarks.repair_memory [SUFFIX...]

The repairer is the real network with random weights: its memory does not depend on them.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import corruptbench
from benchmarks.measuring import show
from corruptbench.methods.repair.network import as_layers, initial_weights
from corruptbench.methods.repair.weights import Trained

WIDTH, HEIGHT = 10_000, 8_000


def main(suffixes: list[str]) -> None:
    rng, lines = np.random.default_rng(0), [["file", "peak, GB", "bytes a pixel", "seconds"]]
    weights = Trained(as_layers(initial_weights(3, rng), 3))
    coarse = Image.fromarray(rng.integers(0, 256, (HEIGHT // 20, WIDTH // 20, 3), np.uint8))
    with tempfile.TemporaryDirectory() as folder:
        corruptbench.save(corruptbench.Repairer().assemble(weights), model := Path(folder, "r.h5"))
        for suffix in suffixes:
            coarse.resize((WIDTH, HEIGHT)).save(file := Path(folder, f"large.{suffix}"))
            command = [sys.executable, "-m", "corruptbench", "repair", str(model), str(file)]
            command += ["--out", f"{folder}/out", "--damage", f"{folder}/maps", "--quiet"]
            start = time.perf_counter()
            _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
            assert status == 0
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            figures = peak / 1e9, peak / (WIDTH * HEIGHT), time.perf_counter() - start
            lines.append([suffix, *(f"{figure:.2f}" for figure in figures)])
    show(f"Repairing {WIDTH:,}×{HEIGHT:,} pixels in colour", lines)


if __name__ == "__main__":
    main(sys.argv[1:] or ["jpg", "png", "tif"])
