"""Columns that the run trains: our estimators behind the adapter, and plug-ins."""

from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest

from corruptbench.columns.base import Chunk
from corruptbench.columns.estimator import EstimatorColumn
from corruptbench.columns.plugin import PluginColumn
from corruptbench.errors import InputError
from corruptbench.images import Domain, PixelScale
from corruptbench.methods.base import ImageClassifier, Inference

DOMAIN = Domain(np.array(["a", "b"]), (2, 2), PixelScale(0, 1))
CHUNK = Chunk(np.zeros((3, 2, 2, 1), np.float32), np.array([0, 1, 1]), np.arange(3))
MINE = """\
import os
import numpy as np
from sklearn.neighbors import NearestCentroid

class Counting:
    def fit(self, pixels, labels):
        self.seen = 0

    def predict(self, pixels):
        self.seen += len(pixels)
        with open(os.environ["SEEN"], "w") as log:
            log.write(str(self.seen))
        return np.zeros(len(pixels), dtype=int)

class Lucky:
    def fit(self, pixels, labels):
        some = np.random.permutation(len(labels))[:60]
        self.model = NearestCentroid().fit(pixels[some], labels[some])

    def predict(self, pixels):
        return self.model.predict(pixels)

class Grey:
    def fit(self, pixels, labels):
        self.means = np.array([pixels[labels == label].mean(axis=0) for label in (0, 1)])

    def predict(self, pixels):
        return np.abs(pixels[:, None] - self.means).sum(axis=2).argmin(axis=1)

class Colour(Grey):
    takes_colour = True
"""


def test_a_plug_in_is_opened_once_for_all_its_chunks(table, tmp_path, monkeypatch):
    monkeypatch.setenv("SEEN", str(tmp_path / "seen"))
    Path("mine.py").write_text(MINE)
    table(["Mine: mine:Counting"], "dataset: digits\ncorruptions: {clean: none, noise: impulse}")
    assert int(Path("seen").read_text()) >= 2 * 599


def test_seeds_vary_the_training_and_widen_the_interval(table, home, monkeypatch):
    Path("mine.py").write_text(MINE)
    config = "dataset: digits\ncorruptions: {clean: none}\n"
    singles = [
        table(["Mine: mine:Lucky"], f"{config}seed: {n}").cells["clean", "Mine"] for n in range(3)
    ]
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(home / "second"))
    cell = table(["Mine: mine:Lucky"], f"{config}seeds: 3").cells["clean", "Mine"]
    scores = [float(single["accuracy"]) for single in singles]
    assert float(cell["accuracy"]) == pytest.approx(np.mean(scores), abs=0.011)
    assert float(cell["seed_sd"]) == pytest.approx(np.std(scores, ddof=1), abs=0.02) != 0
    assert float(cell["ci_low"]) < min(scores) and float(cell["ci_high"]) > max(scores)


def test_only_columns_that_take_colour_get_it(table):
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    tints = np.array([[160, 100, 100], [100, 131, 100]])  # equally bright
    images = tints[labels][:, None, None] + rng.integers(-60, 60, (200, 8, 8, 3))
    np.savez("tints.npz", images=images.astype(np.uint8), labels=labels)
    Path("mine.py").write_text(MINE)
    result = table(
        ["Grey: mine:Grey", "Colour: mine:Colour", "NN: nearest-neighbour"],
        "dataset: {kind: files, path: tints.npz, colour: true}\n"
        "corruptions: {clean: none, noise: {kind: impulse, rate: 0.1}}",
    )
    assert result.accuracy["clean", "Colour"] == result.accuracy["noise", "Colour"] == 100
    assert max(result.accuracy["clean", "Grey"], result.accuracy["clean", "NN"]) < 75
    assert "Given the colour images as grey: Grey and NN" in result.stdout


@pytest.mark.parametrize("declared", [False, True])
def test_only_an_estimator_that_declares_it_is_told_the_groups(declared):
    class Spy(ImageClassifier):
        needs_groups = declared

        def _infer(self, images, groups, restore):
            return Inference(np.eye(2)[np.zeros(len(images), int) if groups is None else groups])

    labels = EstimatorColumn(Spy()).open(DOMAIN, {}).label(CHUNK).labels
    assert labels.tolist() == ([0, 1, 1] if declared else [0, 0, 0])


@pytest.mark.parametrize(
    ("method", "gives", "message"),
    [
        ("predict", np.zeros((3, 2)), r"predict gave the shape \(3, 2\) for 3 images"),
        ("predict", None, "predict gave None"),
        ("predict", ["a", "b", "a"], "predict gave 'a', which is not a number"),
        ("predict", [0, 1, 0.5], "predict gave the label 0.5"),
        ("predict", [0, 1, np.nan], "predict gave the label nan"),
        ("predict", [[0], [1, 1], [0]], "rows of different lengths"),
        ("predict_proba", np.ones((3, 5)), r"predict_proba gave the shape \(3, 5\)"),
        ("predict_proba", np.full((3, 2), np.inf), "predict_proba gave the probability inf"),
        ("predict_proba", np.zeros((3, 2)), "0 for every class"),
        ("restore", (np.full((3, 4), 255), np.zeros((3, 4))), "restore gave a pixel of 255"),
        ("restore", (np.zeros((3, 4)), np.full((3, 4), np.nan)), "a damage score of nan"),
        ("restore", np.zeros((3, 4)), "restore gave ndarray"),
        ("restore", (np.zeros((3, 4)), np.zeros(3)), r"damage scores of the shape \(3,\)"),
    ],
)
def test_a_plug_ins_wrong_answer_is_named(method, gives, message):
    with pytest.raises(InputError, match=message):
        answer_of(method, gives)


def test_probabilities_that_contradict_the_labels_are_pointed_out():
    with pytest.warns(UserWarning, match="favours another class"):
        assert answer_of("predict_proba", np.eye(2)[[1, 0, 1]]).labels.tolist() == [0, 1, 0]


def answer_of(method, gives):
    plugin = SimpleNamespace(**{"predict": lambda pixels: [0, 1, 0], method: lambda pixels: gives})
    column = PluginColumn(SimpleNamespace(imported=nullcontext))
    model = column.open(DOMAIN, {"model": cloudpickle.dumps(plugin)})
    return model.complete(CHUNK, model.label(CHUNK))
