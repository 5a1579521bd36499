"""What a user can see of corruptbench, by its commands and exported names alone.

`record.py` makes these observations on the first release, and the tests make them on today's code.
All of them work in the current folder, which `lay_out` fills.
"""

import csv
import hashlib
import inspect
import io
import re
import shutil
from pathlib import Path

import numpy as np
import yaml
from click.testing import CliRunner
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.cli import main

HERE = Path(__file__).parent
RECORDED = HERE / "recorded"
MODELS = list(yaml.safe_load((HERE / "inputs/models.yaml").read_text())["methods"])
ESTIMATORS = ["GPClassifier", "RobustClassifier", "VBClassifier"]
COMMANDS = [
    "run",
    "download",
    "corrupt",
    "train-prior",
    "infer",
    "report",
    "check",
    "classify",
    "init",
    "list",
    "cache",
]
OWN_SETS = {
    "digits": "digits",
    "split": "{kind: files, path: train.npz, test_share: 0.3, seed: 2}",
    "keys": "{kind: files, path: odd.bin, format: npz, shape: [8, 8], order: columns, "
    "images_key: a, labels_key: b, groups_key: c}",
    "pictures": "{kind: files, path: pictures, resize: [6, 7]}",
}
PUBLIC_SETS = ["usps", "pie", "mnist"]

DIGITS = load_digits(n_class=3)
WORDS = np.array(["zero", "one", "two"])[DIGITS.target]
TRAIN, TEST = slice(45), slice(45, 195)
DAMAGED = np.where(np.arange(9 * 64).reshape(9, 8, 8) % 7 == 3, 16, DIGITS.images[200:209])


def lay_out():
    shutil.copytree(HERE / "inputs", ".", dirs_exist_ok=True)
    for name, rows in {"train": TRAIN, "test": TEST}.items():
        np.savez(name, images=DIGITS.images[rows], labels=WORDS[rows])
    np.savez("tall", images=np.kron(DIGITS.images[:6], np.ones((3, 2))), labels=WORDS[:6])
    with Path("odd.bin").open("wb") as stream:
        np.savez(stream, a=DIGITS.data[:24], b=WORDS[:24], c=np.arange(24) // 12)
    for number, image in enumerate(DAMAGED):
        write_png(Path(f"scans/{number}.png"), image)
    for number, image in enumerate(DIGITS.images[:24]):
        tinted = image[..., None] * [1, 0.8, 0.5]
        write_png(Path(f"pictures/{WORDS[number]}/{number}.png"), tinted)


def command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def pixels():
    """The checksum of each draw of each row, and of its mask."""
    command("corrupt", "pixels.yaml", "--export", "export", "--jobs", 1)
    found = {}
    for line in rows_of(Path("export/index.csv").read_text()):
        with np.load(Path("export", line["folder"], "arrays.npz")) as arrays:
            # About 8 bits, so that the last digits do not count, and with no grey level on a tie.
            levels = np.rint(arrays["images"].astype(float) * 15.93).astype(np.int16)
            sums = [_checksum(levels), _checksum(arrays["masks"])]
        found[f"{line['corruption']}, draw {line['draw']}"] = f"{levels.shape} {' '.join(sums)}"
    return found


def data_set(name):
    """The checksum of its test images, as a plug-in gets them."""
    file = Path(f"{name}.txt").resolve()
    config = {
        "dataset": yaml.safe_load(OWN_SETS.get(name, name)),
        "corruptions": {"seen": {"kind": "mine:Witness", "file": str(file)}},
        "methods": {"NN": "nearest-neighbour"},
    }
    Path("witness.yaml").write_text(yaml.safe_dump(config))
    command("corrupt", "witness.yaml", "--jobs", 1)
    return file.read_text()


def save_models(folder):
    Path(folder).mkdir(exist_ok=True)
    command("train-prior", "models.yaml", "--jobs", 1)
    for name in MODELS:
        command("train-prior", "models.yaml", "--method", name, "--save", f"{folder}/{name}.h5")
    dataset = f"dataset={OWN_SETS['pictures']}"
    command("train-prior", "tiny.yaml", "--set", dataset, "--save", f"{folder}/resizing.h5")


def answers(model):
    found = {"labels": model.predict(DAMAGED), "probabilities": model.predict_proba(DAMAGED)}
    if hasattr(model, "restore"):
        found["restored"], found["corruption"] = model.restore(DAMAGED)
    return found


def fitted(name):
    return getattr(corruptbench, name)().fit(DIGITS.images[TRAIN], WORDS[TRAIN])


def regression():
    places, values = np.tile(np.arange(8.0), 5)[:, None], DIGITS.images[:50:10, 3].ravel()
    model = corruptbench.ReplicatedGPRegressor().fit(places, values)
    return np.array(model.predict(np.array([[0.5], [3.0], [9.0]]), return_std=True))


def report(config):
    """The text of cells.csv, and the names of the files beside it."""
    command("run", config, "--out", "out", "--jobs", 1)
    files = sorted(path.name for path in Path("out").iterdir())
    return Path("out/cells.csv").read_text(), files


def surface(commands=(), exported=()):
    """Each command's options, each kind's defaults, and each exported name's arguments."""
    found = [
        f"{name} {option}"
        for name in [*COMMANDS, "cache prune", *commands]
        for option in re.findall(r"^  (--[\w-]+)", command(*name.split(), "--help"), re.MULTILINE)
    ]
    for topic in ("datasets", "methods", "corruptions"):
        for kind, text in re.findall(r"^  (\S+)(.*(?:\n {3,}.*)*)", command("list", topic), re.M):
            settings = re.findall(r"\w+=\S+", text.partition("\n")[2])
            found += [f"{topic} {kind} {setting}".strip() for setting in ["", *settings]]
    for name in [*ESTIMATORS, "ReplicatedGPRegressor", "save", "load", *exported]:
        for argument in inspect.signature(getattr(corruptbench, name)).parameters.values():
            default = "" if argument.default is argument.empty else f"={argument.default!r}"
            found.append(f"{name}({argument.name}{default})")
    return found


def write_png(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((image * 255 // 16).astype(np.uint8)).save(path)


def _checksum(array):
    return hashlib.sha256(np.ascontiguousarray(array)).hexdigest()[:16]
