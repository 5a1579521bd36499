"""The peak memory of `corruptbench repair` on colour files at the limit of 80 megapixels.

The network would take minutes on each, so they get the median. What the network adds does not grow
with the file, and is measured on a smaller one.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from contextlib import chdir

import numpy as np
import tifffile
from PIL import Image

LARGE, SMALL = (10_000, 8_000), (1_200, 1_200)
FILES = "8-bit.jpg", "8-bit.png", "16-bit.tif"
COMMAND = [sys.executable, "-m", "corruptbench"]


def make_inputs() -> None:
    """In a process of its own, since a child's peak starts from its parent's."""
    rng = np.random.default_rng(0)
    column = "--set", "methods.M={kind: nearest-neighbour, repair: median}", "--method", "M"
    subprocess.run([*COMMAND, "train-prior", "demo", *column, "--save", "median.h5"], check=True)
    coarse = Image.fromarray(rng.integers(0, 256, (400, 500, 3), np.uint8))
    coarse.resize(SMALL).save("small.png")
    large = coarse.resize(LARGE)
    for name in FILES[:2]:
        large.save(name, compress_level=1)
    tifffile.imwrite(FILES[2], np.asarray(large) * np.uint16(257))


def peak_gigabytes(model: str, file: str) -> float:
    command = [*COMMAND, "repair", model, file, "--out", "out", "--damage", "maps", "--quiet"]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    assert status == 0
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    (maker := multiprocessing.Process(target=make_inputs)).start()
    maker.join()
    added = peak_gigabytes("pretrained", "small.png") - peak_gigabytes("median.h5", "small.png")
    added += np.prod(LARGE) / 1e9  # a byte for each pixel's probability
    for file in FILES:
        peak = peak_gigabytes("median.h5", file)
        print(f"{file}: {peak:.2f} GB, and {peak + added:.2f} with the network", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
