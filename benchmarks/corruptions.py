"""CPU time of each ImageNet-C corruption on one core, one 224×224 photograph a call.

    python -m benchmarks.corruptions SAMPLES [--imagecorruptions PYTHON] [--albumentations PYTHON]

Each PYTHON is the interpreter of an environment that has that library; see
docs/internals/public-corruptions.md.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks import corruption_rivals
from benchmarks.corruption_fidelity import photographs
from benchmarks.corruption_rivals import cpu_milliseconds
from benchmarks.measuring import show
from corruptbench import RandomCorruption, corrupt
from corruptbench.corruptions.suites import SUITES
from corruptbench.images import Array

RIVALS = ("imagecorruptions", "albumentations")
SUITE = SUITES["imagenet-c"]
Timer = Callable[[str, int], float]


def ours(images: Array, suite: str = "imagenet-c", **settings: bool) -> Timer:
    return lambda name, severity: cpu_milliseconds(
        lambda image: corrupt(image[None], f"{suite}/{name}", severity=severity, **settings), images
    )


def transform(images: Array) -> Timer:
    return lambda name, severity: cpu_milliseconds(
        RandomCorruption(f"imagenet-c/{name}", severity), images
    )


@contextmanager
def rival(library: str, python: str, images: Array) -> Iterator[Timer]:
    quiet = {"OMP_NUM_THREADS": "1", "NO_ALBUMENTATIONS_UPDATE": "1"}
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder) / "images.npy", images)
        command = [python, corruption_rivals.__file__, library, file]
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | quiet,
        ) as process:

            def timer(name: str, severity: int) -> float:
                print(name, severity, file=process.stdin, flush=True)
                return float(process.stdout.readline())

            yield timer


def measure(timers: dict[str, Timer]) -> pd.DataFrame:
    """Means over the severities. The libraries take turns, so that a busy spell hits them all."""
    means = {
        name: np.mean([[t(name, level) for t in timers.values()] for level in SUITE.severities], 0)
        for name in SUITE.families
    }
    table = pd.DataFrame.from_dict(means, orient="index", columns=list(timers))
    table.loc["all 19"] = table.sum(skipna=False)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    for library in RIVALS:
        parser.add_argument(f"--{library}", metavar="PYTHON")
    options = vars(parser.parse_args())
    cv2.setNumThreads(1)
    images = photographs(options["samples"], 20)
    with ExitStack() as stack:
        rivals = {
            library: stack.enter_context(rival(library, options[library], images))
            for library in RIVALS
            if options[library]
        }
        small = np.ascontiguousarray(images[:, ::7, ::7])
        table = measure(
            {"ours": transform(images), "corrupt": ours(images)}
            | {"jpeg": ours(images, jpeg=True), "32": ours(small, "cifar10-c")}
            | rivals
        )
    table_of_levels = np.arange(256, dtype=np.uint8)[::-1].copy()
    one_pass = cpu_milliseconds(lambda image: cv2.LUT(image, table_of_levels), images)

    rows = [
        [
            "kind",
            "`RandomCorruption`",
            "passes",
            *rivals,
            "`corrupt`",
            "with `jpeg`",
            "`cifar10-c`, 32×32",
        ]
    ]
    for name, ms in table.iterrows():
        others = [
            "" if np.isnan(ms[library]) else f"{ms[library]:.2f} ({ms[library] / ms.ours:.1f}×)"
            for library in rivals
        ]
        passes = f"{ms.ours / one_pass:.0f}"
        calls = f"{ms.corrupt:.2f}", f"{ms.jpeg:.2f}", f"{ms['32']:.3f}"
        rows.append([name, f"{ms.ours:.2f}", passes, *others, *calls])
    show(f"CPU milliseconds an image; one pass, a table look-up, takes {one_pass:.3f}", rows)


if __name__ == "__main__":
    main()
