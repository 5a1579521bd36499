"""What the runner adds to a frozen network: time beside a bare loop, and memory as the set grows.

Usage: python -m benchmarks.networks RESNET20.onnx [time] [memory]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import psutil

from benchmarks.measuring import seconds_in_turns, show
from corruptbench.datasets.cifar10 import CIFAR10
from corruptbench.io.downloads import Downloader
from corruptbench.store.cache import Cache

JOBS, BATCH = 2, 42  # the batch that the runner gives a network at 32×32
COUNTS = 40, 10_000  # the first is all start
SIDE, CLASSES, FEW = 224, 10, 2800  # ten times as many are 4.2 GB


def bare_loop(network: Path, images: Path) -> float:
    command = [
        sys.executable,
        Path(__file__).with_name("bare_loop.py"),
        network,
        images,
        str(BATCH),
    ]
    start = time.perf_counter()
    parts = [subprocess.Popen([*command, str(part), str(JOBS)]) for part in range(JOBS)]
    if any(part.wait() for part in parts):
        raise RuntimeError("the bare loop failed")
    return time.perf_counter() - start


def infer(
    folder: Path, dataset: str, rows: str, network: Path, watch: bool = True
) -> tuple[float, float, float]:
    """From an empty cache: seconds, and the peak GB of all processes and of the largest."""
    methods = f"{{Net: {{kind: onnx, path: '{network}'}}}}"
    (folder / "t.yaml").write_text(f"dataset: {dataset}\ncorruptions: {rows}\nmethods: {methods}\n")
    command = [sys.executable, "-m", "corruptbench", "infer", str(folder / "t.yaml"), "--quiet"]
    with tempfile.TemporaryDirectory() as home:
        start, together, largest = time.perf_counter(), 0, 0
        run = psutil.Popen(
            [*command, f"--jobs={JOBS}"], env=os.environ | {"CORRUPTBENCH_HOME": home}
        )
        if not watch:  # reading the processes' memory takes time of its own
            run.wait()
        while run.poll() is None:
            with suppress(psutil.Error):
                sizes = [p.memory_full_info().pss for p in (run, *run.children(recursive=True))]
                together, largest = max(together, sum(sizes)), max(largest, *sizes)
            with suppress(psutil.TimeoutExpired):
                run.wait(0.25)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
        return time.perf_counter() - start, together / 1e9, largest / 1e9


@contextmanager
def noise_images(count: int, side: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(0)
        shape = count, side, side, 3
        images = np.lib.format.open_memmap(folder / "images.npy", "w+", np.uint8, shape)
        for start in range(0, count, 100):
            images[start : start + 100] = rng.integers(0, 256, (100, *shape[1:]), dtype=np.uint8)
        del images
        np.save(folder / "labels.npy", np.arange(count) % CLASSES)
        yield folder


def against_a_bare_loop(network: Path) -> None:
    """Both start cold, as whole programs, on CIFAR-10's test images."""
    test = CIFAR10().open(Downloader(Cache.default().downloads).fetch).test
    lines = [["images", "corruptbench, s", "bare loop, s", "ratio"]]
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as name:
            folder, dataset = Path(name), "{kind: files, test: images.npy, colour: true}"
            np.save(folder / "images.npy", test.pixels.read()[:count])
            np.save(folder / "labels.npy", test.labels[:count])
            ours, bare = seconds_in_turns(
                partial(infer, folder, dataset, "{clean: none}", network, watch=False),
                partial(bare_loop, network, folder / "images.npy"),
                least=0,
            )
        lines.append([f"{count:,}", f"{ours:.2f}", f"{bare:.2f}", f"{ours / bare:.2f}"])
    show(f"ResNet-20, {JOBS} cores", lines)


def as_the_set_grows() -> None:
    lines = [["images", "GB of pixels", "peak GB, all processes", "the largest", "seconds"]]
    for count in FEW, 10 * FEW:
        with noise_images(count, SIDE) as folder:
            _save_small_network(folder / "net.onnx")
            dataset = "{kind: files, test: images.npy, colour: true}"
            rows = "{clean: none, dull: {kind: imagenet-c/contrast, severity: 3}}"
            seconds, together, largest = infer(folder, dataset, rows, folder / "net.onnx")
        pixels = count * SIDE**2 * 3 / 1e9
        lines.append(
            [f"{count:,}", *(f"{n:.2f}" for n in (pixels, together, largest)), f"{seconds:.0f}"]
        )
    show(f"A network that takes no memory of its own, {SIDE}×{SIDE}, {JOBS} workers", lines)


def _save_small_network(path: Path) -> None:
    text = f"""<ir_version: 9, opset_import: ["" : 17]>
    small (float[n, 3, {SIDE}, {SIDE}] image) => (float[n, {CLASSES}] logits)
    <int64[2] starts = {{0, 0}}, int64[2] ends = {{1, 1}}, int64[2] axes = {{2, 3}}> {{
        corner = Slice(image, starts, ends, axes)
        flat = Flatten(corner)
        logits = MatMul(flat, weights)
    }}"""
    model = onnx.parser.parse_model(text)
    weights = np.random.default_rng(0).normal(size=(3, CLASSES)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, path)


if __name__ == "__main__":
    wanted = sys.argv[2:] or ["time", "memory"]
    if "time" in wanted:
        against_a_bare_loop(Path(sys.argv[1]).resolve())
    if "memory" in wanted:
        as_the_set_grows()
