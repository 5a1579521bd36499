"""`photo` beside its rivals, with ten training photographs a class.

Usage: python -m benchmarks.photo accuracy|cost SAMPLES groceries|flowers

The four columns share their passes through the backbone, which a table would repeat for each.
Every clean test image is answered; each damaged row takes other images than the one before.
"""

import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageOps
from sklearn.metrics import roc_auc_score

import corruptbench
from benchmarks import damage
from benchmarks.measuring import seconds_in_turns, show
from benchmarks.repair import show_table
from corruptbench.corruptions.suites import SUITES
from corruptbench.images import Array
from corruptbench.methods.photo.backbone import DEFAULT_BACKBONE, Backbone, Tokens
from corruptbench.methods.photo.classifier import PhotoModel
from corruptbench.methods.photo.density import fit_densities
from corruptbench.methods.photo.probe import Probe, features, fit_probe
from corruptbench.methods.repair.pretrained import shipped
from corruptbench.report.analysis.statistics import calibration_error

OCCLUDED, CORRUPTED = {"groceries": (82, 14), "flowers": (30, 7)}, SUITES["imagenet-c"].scored
Damage = Callable[[Array, np.random.Generator], tuple[Array, Array | None]]


def read(files: list[Path]) -> Array:
    """As `init` would have them, from −1 to 1."""
    squares = [ImageOps.fit(Image.open(file).convert("RGB"), (224, 224), 2) for file in files]
    return np.float32(squares) / 127.5 - 1


def labelled(folder: Path) -> tuple[Array, Array]:
    files = sorted(folder.glob("*/*.jpg"))
    return read(files), np.unique([file.parent.name for file in files], return_inverse=True)[1]


def ours(kind: str, **settings: float) -> Damage:
    def draw(images: Array, rng: np.random.Generator) -> tuple[Array, None]:
        seed = int(rng.integers(2**31))
        return corruptbench.corrupt(images, kind, scale=(-1, 1), seed=seed, **settings), None

    return draw


def occluders(photographs: str) -> dict[str, Damage]:
    large = {f"plain {shape}": damage.Large(shape) for shape in ("block", "blobs")}
    large |= {f"{s} of a photograph": damage.Large(s, photographs) for s in ("block", "blobs")}
    thin = {"mud": damage.Mud(0.5), "fence": damage.Fence(0.47), "impulses": ours("impulse")}
    return large | thin


def tokens_of(images: Array) -> Iterator[Tokens]:
    backbone = Backbone.named(DEFAULT_BACKBONE)
    for start in range(0, len(images), 4):
        yield from map(Tokens, *backbone.tokens(list(images[start : start + 4])))


def fit(tokens: list[Tokens], labels: Array) -> PhotoModel:
    origins, rng = np.arange(len(labels)), np.random.default_rng(0)
    densities = fit_densities([t.patches for t in tokens], labels, origins, rng)
    densities = densities._replace(exemplars=np.float32(densities.exemplars))
    probe = fit_probe(np.array(list(map(features, tokens))), labels, origins, np.empty(0))
    return PhotoModel(densities, probe, shipped().trained)


def fit_augmented(images: Array, tokens: list[Tokens], labels: Array) -> Probe:
    """With one copy of each image, under a plain occluder or a part of another training image."""
    rng, kinds = np.random.default_rng(0), cycle([("blocks", {"count": 2}), ("patch", {})])
    copies = np.empty_like(images)
    for half, (kind, settings) in zip(
        np.array_split(rng.permutation(len(images)), 2), kinds, strict=False
    ):
        copies[half] = ours(kind, cover=0.5, **settings)(images[half], rng)[0]
    inputs = np.array([features(t) for t in (*tokens, *tokens_of(copies))])
    return fit_probe(inputs, np.tile(labels, 2), np.tile(np.arange(len(labels)), 2), np.empty(0))


def accuracy(samples: Path, name: str, scratch: Path) -> None:
    (images, labels), (tests, truth) = (labelled(samples / name / s) for s in ("train", "test"))
    np.save(
        scratch / "others.npy",
        np.uint8(127.5 * (read(sorted(samples.glob("photos/test/*/*"))) + 1)),
    )
    tokens, rng = list(tokens_of(images)), np.random.default_rng(0)
    model, told = fit(tokens, labels), fit_augmented(images, tokens, labels)
    repair, ring = (
        corruptbench.load("pretrained").repair_.open(),
        cycle(rng.permutation(len(tests))),
    )
    hidden = occluders(str(scratch / "others.npy"))
    rows = {"clean": (ours("none"), len(tests))} | {
        k: (d, OCCLUDED[name][0]) for k, d in hidden.items()
    }
    rows |= {k: (ours(f"imagenet-c/{k}", severity=3), OCCLUDED[name][1]) for k in CORRUPTED}
    answers, clean = [], []
    for row, (draw, count) in rows.items():
        chosen = list(islice(ring, count))
        damaged = np.float32([draw(tests[[index]], rng)[0][0].clip(-1, 1) for index in chosen])
        repaired, masks = repair(damaged)
        for index, mask, before, after in zip(
            chosen, masks, tokens_of(damaged), tokens_of(repaired), strict=True
        ):
            found = {
                "probe": model.probe.probabilities(before),
                "repair + probe†": model.probe.probabilities(after),
                "augmented probe†": told.probabilities(before),
                "photo†": model.judge(after, mask).probabilities,
            }
            group = "ImageNet-C, severity 3" if row in CORRUPTED else row
            answers += [(group, c, p.argmax() == truth[index], p.max()) for c, p in found.items()]
            clean += [(after, mask, truth[index])] * (row == "clean")
    frame = pd.DataFrame(answers, columns=["row", "column", "right", "probability"])
    table = 100 * frame.pivot_table("right", "row", "column", sort=False)
    lost = (table.loc["clean", "probe"] - table.loc[list(hidden), "probe"]).sum()
    table.loc["won back of the probe's loss, %"] = (
        100 * table.loc[list(hidden)].sub(table["probe"], axis=0).sum() / lost
    )
    show_table(f"{name}: accuracy", table)
    lines = [
        [
            str(c),
            f"{roc_auc_score(g.right, g.probability):.3f}",
            f"{calibration_error(g.probability.to_numpy(), g.right.to_numpy()):.3f}",
        ]
        for c, g in frame.groupby("column", sort=False)
    ]
    show("Over all rows", [["", "right ranked above wrong", "calibration error"], *lines])
    known = np.sort(rng.permutation(labels.max() + 1)[: (labels.max() + 1) * 3 // 4])
    kept = np.flatnonzero(np.isin(labels, known))
    partial = fit([tokens[index] for index in kept], np.searchsorted(known, labels[kept]))
    familiarity = [partial.judge(after, mask).familiarity for after, mask, _ in clean]
    area = roc_auc_score([label in known for *_, label in clean], familiarity)
    print(f"A quarter of the classes left out, by familiarity: an area of {area:.3f}")


def cost(samples: Path, name: str, scratch: Path) -> None:
    """The larger set is each photograph in ten crops, as bytes."""
    images, labels = labelled(samples / name / "train")
    images, rng = np.uint8(127.5 * (images + 1)), np.random.default_rng(0)
    corners = rng.integers(24, size=(10, 2))
    crops = [image[top : top + 200, left : left + 200] for image in images for top, left in corners]
    few = corruptbench.PhotoClassifier().fit(images, labels)
    many = corruptbench.PhotoClassifier().fit(crops, labels.repeat(10))
    given = corruptbench.corrupt(images[:8], "blocks", seed=0)
    one_pass, with_few, with_many = seconds_in_turns(
        lambda: list(tokens_of(np.float32(given) / 127.5 - 1)),
        lambda: few.predict(given),
        lambda: many.predict(given),
        least=10,
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{len(images)} images: {with_few / one_pass:.2f} times the backbone's one pass")
    print(
        f"{len(crops)} images: {with_many / with_few:.2f} times that, and a peak of {peak:.2f} GB"
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        {"accuracy": accuracy, "cost": cost}[sys.argv[1]](
            Path(sys.argv[2]), sys.argv[3], Path(folder)
        )
