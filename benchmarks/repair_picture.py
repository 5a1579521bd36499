"""The picture in docs/repair.md, from public-domain and CC0 samples. Needs scikit-image.

Usage: python -m benchmarks.repair_picture REPAIRER.h5 docs/repair.png
"""

import sys
from itertools import cycle

import cv2
import numpy as np
from matplotlib.figure import Figure
from skimage import data

import corruptbench
from corruptbench.images import Array

BENCHMARK = "gaussian_noise impulse_noise defocus_blur motion_blur snow fog contrast pixelate"
DAMAGE = {
    "clean": ("none", {}),
    **{
        name.replace("_", " "): (f"cifar10-c/{name}", {"severity": 5}) for name in BENCHMARK.split()
    },
    "blocks": ("blocks", {}),
}
BRIGHTEST = 0.3  # of the map


def thumbnail(photograph: Array) -> Array:
    height, width, _ = photograph.shape
    left = (width - height) // 2
    return cv2.resize(photograph[:, left : left + height], (32, 32), interpolation=cv2.INTER_AREA)


def main(repairer: str, out: str) -> None:
    photographs = cycle(thumbnail(sample()) for sample in (data.chelsea, data.coffee, data.rocket))
    clean = np.array([next(photographs) for _ in DAMAGE])
    pairs = zip(clean, DAMAGE.values(), strict=True)
    damaged = np.concatenate(
        [corruptbench.corrupt(x[None], k, seed=0, **how) for x, (k, how) in pairs]
    )
    repaired, found = corruptbench.load(repairer).restore(damaged)

    rows = {"original": clean, "given": damaged, "repaired": repaired, "damage map": found}
    figure = Figure((1.1 * len(DAMAGE), 4.6), layout="constrained")
    axes = figure.subplots(len(rows), len(DAMAGE), subplot_kw={"xticks": [], "yticks": []})
    for line, (name, images) in zip(axes, rows.items(), strict=True):
        line[0].set_ylabel(name, fontsize=9)
        for panel, image in zip(line, images, strict=True):
            panel.imshow(image, "magma", vmin=0, vmax=BRIGHTEST, interpolation="nearest")
    for panel, name in zip(axes[0], DAMAGE, strict=True):
        panel.set_title(name, fontsize=9)
    figure.savefig(out, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
