"""A repairer's processor time beside ResNet-20's, on one thread, and on a large photograph.

Usage: python -m benchmarks.repair_speed REPAIRER.h5 RESNET20.onnx
"""

import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

import corruptbench
from benchmarks.measuring import show
from corruptbench.columns.base import Chunk
from corruptbench.columns.networks.onnx_file import Onnx
from corruptbench.columns.networks.resnet20 import ResNet20
from corruptbench.datasets.cifar10 import CLASSES
from corruptbench.images import Domain, PixelScale
from corruptbench.io.downloads import Downloader
from corruptbench.store.cache import Cache

COUNT, LARGE = 512, (1500, 2000)


def processor_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))


def main(repairer: Path, network: Path) -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    images = rng.uniform(-1, 1, (COUNT, 32, 32, 3)).astype(np.float32)
    restorer = corruptbench.load(repairer).repair_.open()
    repair = processor_seconds(lambda: restorer(images))

    domain = Domain(np.array(CLASSES), (32, 32), PixelScale(0, 255), 3)
    fetch = Downloader(Cache.default().downloads).fetch
    chunk = Chunk(images, np.zeros(COUNT, int), np.arange(COUNT))
    lines = [["ResNet-20 in", "its ms an image", "the repairer's", "ratio"]]
    for name, kind in ("PyTorch", ResNet20()), ("onnxruntime", Onnx(path=network)):
        model = kind.prepare(domain, fetch).open(domain, {})
        own = processor_seconds(lambda model=model: model.label(chunk))
        figures = 1000 * own / COUNT, 1000 * repair / COUNT, repair / own
        lines.append([name, *(f"{figure:.2f}" for figure in figures)])
    show("Processor time at 32×32", lines)

    large = rng.uniform(-1, 1, (1, *LARGE, 3)).astype(np.float32)
    each_million = processor_seconds(lambda: restorer(large)) / np.prod(LARGE) * 1e6
    print(f"{LARGE[1]}×{LARGE[0]}, in tiles: {each_million:.1f} s for each million pixels")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
