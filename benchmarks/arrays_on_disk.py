"""The peak memory of one pass over a `.npy` or HDF5 file, at two sizes. It needs 4.6 GB of disk.

python -m benchmarks.arrays_on_disk
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import h5py
import numpy as np

from corruptbench.formats.base import Layout
from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.formats.reading import read_set
from corruptbench.images import chunks

COUNTS = (3_000, 30_000)
BLOCK = (100, 224, 224, 3)


def write(path: Path, count: int) -> None:
    block = np.random.default_rng(0).integers(0, 256, BLOCK, dtype=np.uint8)
    shape, labels = (count, *BLOCK[1:]), np.arange(count) % 10
    if path.suffix == ".npy":
        np.save(path.with_name("labels.npy"), labels)
        with path.open("wb") as stream:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(stream, header)
            for _ in range(0, count, len(block)):
                stream.write(block.data)
        return
    with h5py.File(path, "w") as file:
        file["labels"], images = labels, file.create_dataset("images", shape, "u1")
        for start in range(0, count, len(block)):
            images[start : start + len(block)] = block


def one_pass(path: Path) -> tuple[float, float]:
    """The process's peak resident MiB, and the CPU seconds of the pass."""
    start = time.process_time()
    pixels = read_set(path, None, Layout(preprocessing=Preprocessing(colour=True))).pixels
    for rows in chunks(pixels.shape):
        pixels.take(rows).read().max()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, time.process_time() - start


def main() -> None:
    print("| file | images | GB | peak MiB | CPU s |\n| --- | --- | --- | --- | --- |")
    for name in ("images.npy", "images.h5"):
        for count in COUNTS:
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, name), count)
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                    peak, seconds = fresh.submit(one_pass, path).result()
                size = path.stat().st_size / 1e9
            print(f"| {name} | {count:,} | {size:.2f} | {peak:.0f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
