"""What a user can see of the second release (04371b8) and could not of the first.

`record.py` makes these observations on that release, and the tests make them on today's code.
"""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import corruptbench
from tests.release import observe as first
from tests.release.observe import DAMAGED, DIGITS, WORDS, command, write_png

HERE = Path(__file__).parent
RECORDED = HERE / "recorded"
# Each classifier's file, with the shape of the images that `load`'s model takes.
CLASSIFIERS = {
    "robust-colour": (10, 8, 3),
    "cnn": (10, 8, 3),
    "src": (10, 8),
    "median-then-svm": (10, 8, 3),
    "normalised": (10, 8),
    "repairer-then-svm": (10, 8, 3),
}
REPAIRING = ["repairer", "repairer-then-svm", "median-then-svm"]
_TINT = [1, 0.8, 0.5]


def lay_out():
    shutil.copy(HERE / "models.yaml", ".")
    for number, image in enumerate(DIGITS.images[:36]):
        write_png(Path(f"pictures/{WORDS[number]}/{number}.png"), image[..., None] * _TINT)
    for number, image in enumerate(DAMAGED):
        write_png(Path(f"scans/{number}.png"), image[..., None] * _TINT)


def answers(name, model):
    if name == "repairer":
        return model.restore(scenes()[:1, :12, :20])._asdict()
    images = np.pad(DAMAGED * 255 // 16, [(0, 0), (1, 1), (0, 0)])
    images = images[..., None] * _TINT if len(CLASSIFIERS[name]) == 3 else images
    return {"labels": model.predict(images), "probabilities": model.predict_proba(images)}


def repaired_file(model):
    command("repair", model, "scans/0.png", "--out", f"repaired-{model.stem}", "--quiet")
    return np.asarray(Image.open(f"repaired-{model.stem}/0.png"))


def scenes():
    """Two colour images with gradients, edges and texture, in whole numbers."""
    image, down, across, channel = np.indices((2, 48, 40, 3))
    ramps = down * (1 + channel) + across * (3 - channel) + 30 * image
    squares = (down // 9 + across // (7 + image)) % 2
    return (ramps // 2 + 80 * squares + down * across % 23).astype(np.uint8)


def corrupted(row):
    """A sparse grid of the pixels of a row such as "cifar10-c/fog 3"."""
    kind, _, severity = row.partition(" ")
    settings = {"severity": int(severity)} if severity else {}
    images = scenes()[:, :28, :28, 0] if kind.startswith("mnist-c") else scenes()
    step = 3 if images.ndim == 3 else 7
    return corruptbench.corrupt(images, kind, seed=3, **settings)[:, 1::step, 2::step]


def surface():
    return first.surface(["train-repairer", "repair"], ["Repairer", "run"])
