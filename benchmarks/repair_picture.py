"""The pictures of the repairer in the docs, from test photographs.

Usage: python -m benchmarks.repair_picture SAMPLES docs
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import corruptbench
from benchmarks import damage
from benchmarks.photo import ours

DAMAGE = (
    damage.Fence(),
    damage.Text(),
    damage.Mud(),
    ours("imagenet-c/shot_noise", severity=3),
    ours("imagenet-c/defocus_blur", severity=2),
    ours("imagenet-c/snow", severity=3),
)


def main(samples: Path, docs: Path) -> None:
    """The first photographs of the list, so that none is picked for how well it is repaired."""
    credits = pd.read_csv(samples / "photos/credits.csv").query("path.str.startswith('test')")
    rng, repairer, lines = np.random.default_rng(0), corruptbench.load("pretrained"), []
    for draw, photo in zip(DAMAGE, credits.itertuples(), strict=False):
        clean = np.asarray(Image.open(samples / "photos" / photo.path).convert("RGB"))
        given = np.rint(127.5 * (draw(clean[None] / 127.5 - 1, rng)[0] + 1)).astype(np.uint8)
        [repaired], [probability] = repairer.restore(given)
        shown = np.dstack([np.uint8(255 * probability)] * 3)
        lines.append(np.hstack([given[0], repaired, shown]))
        print(f"[{photo.author}]({photo.source})")
    Image.fromarray(np.vstack(lines)).save(docs / "repair.jpg", quality=88)
    Image.fromarray(lines[0][:, : 2 * len(lines[0])]).save(docs / "repair-first.jpg", quality=90)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
