"""Images on which Robust is developed. None is from a test set."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from corruptbench.config.load import load_config
from corruptbench.corruptions import CORRUPTIONS, SUITES
from corruptbench.corruptions.base import Corruption
from corruptbench.corruptions.drawing import Draw
from corruptbench.datasets.base import Source
from corruptbench.datasets.cifar10 import CIFAR10
from corruptbench.datasets.digits import Digits
from corruptbench.datasets.mnist import MNIST
from corruptbench.datasets.pie import PIE
from corruptbench.datasets.usps import USPS
from corruptbench.datasets.yaleb import YaleB, _decode, faces_in
from corruptbench.images import Array, grey
from corruptbench.io.downloads import Downloader
from corruptbench.settings import load_kind
from corruptbench.store.cache import Cache

DEVELOPMENT = {  # each case, and the data set that it comes from
    "usps": "usps",
    "usps, 7 digits": "usps",
    "pie": "pie",
    "characters": "fonts",
    "few characters": "fonts",
    "digits": "digits",
    "cifar10": "cifar10",
    "mnist": "mnist",
    "yaleb": "yaleb",
}
FONTS = "DejaVuSans", "DejaVuSerif-Bold", "DejaVuSansMono", "STIXGeneral", "cmss10"
TRAINED_CHARACTERS, OTHER_CHARACTERS = "0123456789ABCEFHKPXZ", "DGJLMNRTUVWY"


class Case(NamedTuple):
    """Images are (n, height, width) in [-1, 1]."""

    train: Array
    labels: Array
    held_out: Array
    truth: Array
    strangers: Array  # of classes that were left out of training
    rows: dict[str, Corruption]

    def damaged(self, images: Array, count: int) -> Iterator[tuple[str, Array, Array]]:
        """For each row: its name, which of the images it takes, and those images damaged."""
        rng = np.random.default_rng(0)
        for name, corruption in self.rows.items():
            taken = rng.permutation(len(images))[:count]
            drawn = corruption(images[taken], Draw(0, "train", 0).rng_for(corruption))
            yield name, taken, drawn.images


def load_case(name: str) -> Case:
    if name.endswith("characters"):
        rng, few = np.random.default_rng(0), name != "characters"
        train = _printed(TRAINED_CHARACTERS, 3 if few else 15, 4, rng)
        held_out = _printed(TRAINED_CHARACTERS, 15, 15, rng)
        strangers = _printed(OTHER_CHARACTERS, 15, 15, rng)[0]
        return Case(*train, *held_out, strangers, _rows_of("usps-suite", 3 if few else 1))
    if name.startswith("usps"):
        images, labels = _training_set(USPS())
        trains = np.arange(len(labels)) < 3000
        if name == "usps":
            return _split(images, labels, trains, [], _rows_of("usps-suite"))
        return _split(images, labels, trains, [2, 5, 9], _rows_of("usps-suite", 3))
    if name == "cifar10":  # in grey: a task at which the model is poor, and should say so
        images, labels = _training_set(CIFAR10(train_limit=3000))
        return _split(images, labels, np.arange(len(labels)) < 2000, [], _rows_of("pie-suite", 5))
    if name == "digits":
        images, labels = _training_set(Digits())
        return _split(
            images, labels, np.arange(len(labels)) < 700, [1, 4], _rows_of("pie-suite", 3)
        )
    if name == "pie":
        images, labels = _training_set(PIE())
        trains = ~np.isin(np.arange(len(labels)) % 8, [1, 3, 6])  # flashes 4, 13 and 19
        return _split(images, labels, trains, list(range(0, 66, 8)), _rows_of("pie-suite"))
    if name == "mnist":
        images, labels = _training_set(MNIST(train_limit=5000))
        kinds = [f"mnist-c/{kind}" for kind in SUITES["mnist-c"].families]
        built = _rows_of("mnist") | {kind: load_kind(CORRUPTIONS, kind)() for kind in kinds}
        return _split(images, labels, np.arange(len(labels)) < 3000, [3, 6], built)
    images, labels = _training_set(YaleB())
    built = {"clean": load_kind(CORRUPTIONS, "none")()}
    for kind, setting, values in [
        ("baboon", "cover", (0.3, 0.5, 0.6)),
        ("random-pixels", "cover", (0.6, 0.8, 0.9)),
    ]:
        for value in values:
            corruption = load_kind(CORRUPTIONS, kind)(**{setting: value})
            built[f"{kind} {value}"] = corruption.prepare(_fetch)
    aslant, people = _lit_aslant(images, labels)
    images, labels = np.concatenate([images, aslant]), np.concatenate([labels, people])
    trains = np.arange(len(labels)) < len(labels) - len(people)
    case = _split(images, labels, trains, list(range(0, 38, 8)), built)
    return case._replace(strangers=aslant[~np.isin(people, case.labels)])


def _lit_aslant(frontal: Array, labels: Array) -> tuple[Array, Array]:
    """Faces in a harder light: mostly subset 4, which is in neither set, and partly frontal."""
    with zipfile.ZipFile(_fetch(YaleB.remote_files[0])) as archive:
        faces = [face for face in faces_in(archive) if face.subset == 4]
        grazing = np.stack([_decode(archive, face.member) for face in faces]) / 127.5 - 1
    people = np.unique([face.subject for face in faces], return_inverse=True)[1]
    rng = np.random.default_rng(0)
    partners = [rng.choice(np.flatnonzero(labels == person)) for person in people]
    return (0.8 * grazing + 0.2 * frontal[partners]).astype(np.float32), people


def junk(case: Case, count: int) -> dict[str, Array]:
    """Images of nothing: blanks, the training images' background with dirt on it, and noise."""
    rng, shape = np.random.default_rng(0), (count, *case.train.shape[1:])
    paper = np.full(shape, np.median(case.train), np.float32)
    ink = -1 if paper.mean() > 0 else 1
    blanks = np.linspace(-1, 1, count)[:, None, None] + np.zeros(shape)
    dots = paper.copy()
    for image, side in zip(dots, rng.integers(1, 4, count), strict=True):
        top, left = rng.integers(0, np.array(image.shape) - side + 1)
        image[top : top + side, left : left + side] = ink
    kinds = {"specks": ("impulse", {"rate": 0.1}), "smudges": ("blocks", {"cover": 0.15})}
    dirt = {
        name: load_kind(CORRUPTIONS, kind)(**settings)(paper, rng).images
        for name, (kind, settings) in (kinds | {"scratches": ("scribbles", {"strokes": 2})}).items()
    }
    grain = paper + rng.normal(size=shape) * rng.uniform(0.02, 0.6, (count, 1, 1))
    noise = {"grain": np.clip(grain, -1, 1), "noise": rng.uniform(-1, 1, shape)}
    return {"blanks": blanks, "dots": dots, **dirt, **noise}


_fetch = Downloader(Cache.default().downloads).fetch


def _training_set(source: Source) -> tuple[Array, Array]:
    train = source.open(_fetch).train
    assert train is not None
    return grey(train.read()), train.labels


def _rows_of(config: str, stride: int = 1) -> dict[str, Corruption]:
    rows = load_config(config).rows[::stride]
    return {row.label: row.source for row in rows if isinstance(row.source, Corruption)}


def _split(
    images: Array, labels: Array, trains: Array, left_out: list[int], rows: dict[str, Corruption]
) -> Case:
    known = ~np.isin(labels, left_out)
    train, held_out = known & trains, known & ~trains
    strangers = images[~known]
    return Case(images[train], labels[train], images[held_out], labels[held_out], strangers, rows)


def _printed(
    characters: str, copies: int, degrees: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Black on white, 24×24, each in its own size, place and turn."""
    folder = Path(matplotlib.get_data_path()) / "fonts/ttf"
    labels = np.repeat(np.arange(len(characters)), copies)
    images = []
    for number, label in enumerate(labels):
        font = ImageFont.truetype(folder / f"{FONTS[number % 5]}.ttf", rng.uniform(66, 84))
        page = Image.new("L", (96, 96), 255)
        ImageDraw.Draw(page).text(tuple(rng.normal(48, 2, 2)), characters[label], 0, font, "mm")
        turn = rng.uniform(-degrees, degrees)
        images.append(page.rotate(turn, Image.Resampling.BILINEAR, fillcolor=255).reduce(4))
    return np.array(images, np.float32) / 127.5 - 1, labels
