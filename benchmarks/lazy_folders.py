"""Opening and reading a folder of photographs, at two sizes, beside a bare Pillow loop.

python -m benchmarks.lazy_folders [IMAGES]
"""

import io
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measuring import show
from corruptbench.datasets.files import Files
from corruptbench.images import chunks

_SIDE, _CLASSES = 224, 100


def write_folder(folder: Path, count: int) -> None:
    for label in range(_CLASSES):
        coarse = np.random.default_rng(label).integers(0, 256, (14, 14, 3), dtype=np.uint8)
        jpeg = io.BytesIO()
        Image.fromarray(coarse).resize((_SIDE, _SIDE)).save(jpeg, "JPEG")
        (folder / str(label)).mkdir()
        for number in range(count // _CLASSES):
            (folder / str(label) / f"{number}.jpg").write_bytes(jpeg.getvalue())


def measure(folder: Path) -> list[str]:
    """Run in a new process, so that the peak memory is this folder's. Times are the CPU's."""
    times = [time.process_time()]
    test = Files(test=folder, colour=True).load({}).test
    test.pixels.digest()
    times.append(time.process_time())
    for rows in chunks(test.pixels.shape):
        test.pixels.take(rows).read()
    times.append(time.process_time())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    for file in folder.glob("*/*"):
        with Image.open(file) as image:
            np.asarray(image)
    opening, reading, bare = np.diff([*times, time.process_time()])
    gigabytes = np.prod(test.pixels.shape) / 1e9
    ratios = [f"{opening / bare:.2f}", f"{reading / bare:.2f}"]
    return [f"{len(test):,}", f"{gigabytes:.2f}", f"{opening:.1f}", *ratios, f"{peak:.0f}"]


def main(count: int) -> None:
    rows = [["images", "GB of pixels", "open, s", "open / bare", "read / bare", "peak MB"]]
    for images in (count // 10, count):
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, get_context("spawn")) as pool,
        ):
            write_folder(Path(folder), images)
            rows.append(pool.submit(measure, Path(folder)).result())
    show("A folder of 224×224 JPEG files", rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30_000)
