"""The picture of Photo's maps in the docs.

Usage: python -m benchmarks.photo_picture SAMPLES docs
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import corruptbench
from benchmarks import damage
from benchmarks.photo import ours, read

DAMAGE = ours("none"), damage.Large("block"), damage.Large("blobs"), damage.Mud(0.5), damage.Fence()


def main(samples: Path, docs: Path) -> None:
    """Every ninth class's first test photograph, so that none is picked for its map."""
    folders, rng = sorted(samples.glob("groceries/train/*"))[::9], np.random.default_rng(0)
    files = [file for folder in folders for file in sorted(folder.iterdir())]
    model = corruptbench.PhotoClassifier().fit(read(files), [file.parent.name for file in files])
    tests = read([min(samples.glob(f"groceries/test/{folder.name}/*")) for folder in folders])
    given = np.concatenate([draw(x[None], rng)[0] for draw, x in zip(DAMAGE, tests, strict=True)])
    _, maps = model.restore(given := given.clip(-1, 1))
    sheet = np.vstack([np.hstack(127.5 * (given + 1)), np.hstack(255 * maps)])
    Image.fromarray(sheet.astype(np.uint8)).save(docs / "photo.jpg", quality=88)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
