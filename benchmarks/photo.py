"""`photo` beside its rivals, with ten training photographs a class.

Usage: python -m benchmarks.photo accuracy|cost SAMPLES groceries|flowers

The four columns share their passes through the backbone, which a table would repeat for each.
Every clean test image is answered; each damaged row takes other images than the one before.
"""

import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle, islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from PIL import Image
from sklearn.metrics import roc_auc_score

import corruptbench
from benchmarks import damage
from benchmarks.measuring import seconds_in_turns, show
from benchmarks.repair import show_table
from corruptbench.corruptions.suites import SUITES
from corruptbench.images import Array
from corruptbench.methods.photo.backbone import DEFAULT_BACKBONE, Backbone, Tokens
from corruptbench.methods.photo.base import chosen_shots
from corruptbench.methods.photo.classifier import PhotoModel, blank_patches
from corruptbench.methods.photo.density import fit_densities
from corruptbench.methods.photo.probe import Probe, features, fit_probe
from corruptbench.methods.repair.pretrained import shipped
from corruptbench.methods.training_set import LazyTrainingSet
from corruptbench.report.analysis.statistics import calibration_error

IMAGES_A_ROW = {"groceries": (123, 27), "flowers": (50, 14)}  # under an occluder; a corruption
CORRUPTED, IMAGENET_C = SUITES["imagenet-c"].scored, "ImageNet-C, severity 3"
Damage = Callable[[Array, np.random.Generator], tuple[Array, Array | None]]


def read(files: list[Path]) -> Array:
    """Stretched to the backbone's size, from −1 to 1."""
    squares = [Image.open(file).convert("RGB").resize((224, 224), 2) for file in files]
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


@cache
def blanks() -> Array:
    return blank_patches(Backbone.named(DEFAULT_BACKBONE), shipped().trained)


def fit(tokens: list[Tokens], labels: Array) -> PhotoModel:
    origins, rng = np.arange(len(labels)), np.random.default_rng(0)
    densities = fit_densities([t.patches for t in tokens], labels, origins, blanks(), rng)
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


class Trial(NamedTuple):
    row: str
    label: int
    damaged: Tokens
    repaired: Tokens
    overwritten: Array


def trials_of(images: Array, labels: Array, rows: dict[str, tuple[Damage, int]]) -> list[Trial]:
    rng, repair = np.random.default_rng(0), corruptbench.load("pretrained").repair_.open()
    ring, trials = cycle(rng.permutation(len(images))), []
    for row, (draw, count) in rows.items():
        chosen = list(islice(ring, count))
        damaged = np.float32([draw(images[[index]], rng)[0][0].clip(-1, 1) for index in chosen])
        repaired, masks = repair(damaged)
        group = [IMAGENET_C if row in CORRUPTED else row] * count
        trials += map(Trial, group, labels[chosen], tokens_of(damaged), tokens_of(repaired), masks)
    return trials


def answered(trials: list[Trial], model: PhotoModel, told: Probe | None = None) -> pd.DataFrame:
    answers = []
    for row, label, damaged, repaired, overwritten in trials:
        found = {"probe": model.probe.probabilities(damaged)}
        if told:
            found["repair + probe†"] = model.probe.probabilities(repaired)
            found["augmented probe†"] = told.probabilities(damaged)
        found["photo†"] = model.judge(repaired, overwritten).probabilities
        answers += [(row, column, p.argmax() == label, p.max()) for column, p in found.items()]
    return pd.DataFrame(answers, columns=["row", "column", "right", "probability"])


def show_accuracy(answers: pd.DataFrame, hidden: list[str]) -> None:
    table = 100 * answers.pivot_table("right", "row", "column", sort=False)
    lost = (table.loc["clean", "probe"] - table.loc[hidden, "probe"]).sum()
    won = table.loc[hidden].sub(table.loc[hidden, "probe"], axis=0).sum()
    table.loc["won back of the probe's loss, %"] = 100 * won / lost
    show_table("Accuracy with ten shots", table)
    lines = [["", "right ranked above wrong", "calibration error"]]
    for column, found in answers.groupby("column", sort=False):
        probability, right = found["probability"].to_numpy(), found["right"].to_numpy()
        measures = roc_auc_score(right, probability), calibration_error(probability, right)
        lines.append([str(column), *(f"{measure:.3f}" for measure in measures)])
    show("Over all rows", lines)


def show_left_out(tokens: list[Tokens], labels: Array, clean: list[Trial]) -> None:
    areas, classes = [], np.unique(labels)
    for first in range(4):
        known = classes[classes % 4 != first]
        kept = np.flatnonzero(np.isin(labels, known))
        model = fit([tokens[index] for index in kept], np.searchsorted(known, labels[kept]))
        familiarity = [model.judge(t.repaired, t.overwritten).familiarity for t in clean]
        areas.append(roc_auc_score([t.label in known for t in clean], familiarity))
    print(f"Each quarter of the classes left out in turn: a mean area of {np.mean(areas):.3f}")


def show_fewer_shots(tokens: list[Tokens], labels: Array, trials: list[Trial]) -> None:
    train, runs = LazyTrainingSet(None, labels, np.arange(len(labels))), {}
    for shots, seed in product((1, 5), range(3)):
        kept = chosen_shots(train, shots, np.random.default_rng(seed))
        answers = answered(trials, fit([tokens[index] for index in kept], labels[kept]))
        answers.loc[~answers["row"].isin(["clean", IMAGENET_C]), "row"] = "occluded"
        runs[shots, seed] = 100 * answers.groupby(["column", "row"], sort=False)["right"].mean()
    by_shots = pd.DataFrame(runs).T.groupby(level=0)
    cells = by_shots.mean().map("{:.1f} ± ".format) + by_shots.std().map("{:.1f}".format)
    lines = [[", ".join(name), *row] for name, row in cells.T.iterrows()]
    show("The mean and deviation over three seeds", [["", "one shot", "five"], *lines])


def accuracy(samples: Path, name: str, scratch: Path) -> None:
    (images, labels), (tests, truth) = (labelled(samples / name / s) for s in ("train", "test"))
    others = scratch / "others.npy"
    np.save(others, np.uint8(127.5 * (read(sorted(samples.glob("photos/test/*/*"))) + 1)))
    hidden, (occluded, corrupted) = occluders(str(others)), IMAGES_A_ROW[name]
    rows = {"clean": (ours("none"), len(tests))} | {k: (d, occluded) for k, d in hidden.items()}
    rows |= {k: (ours(f"imagenet-c/{k}", severity=3), corrupted) for k in CORRUPTED}
    tokens, trials = list(tokens_of(images)), trials_of(tests, truth, rows)
    told = fit_augmented(images, tokens, labels)
    show_accuracy(answered(trials, fit(tokens, labels), told), list(hidden))
    show_left_out(tokens, labels, trials[: len(tests)])
    show_fewer_shots(tokens, labels, trials[::2])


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
