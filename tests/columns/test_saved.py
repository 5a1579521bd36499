"""A model file holds a column: a table, `classify` and `load` get the same from it."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.errors import InputError
from corruptbench.io.image_hashes import pixel_hashes
from corruptbench.methods.baselines.nearest_neighbour import NearestNeighbour

DIGITS = load_digits(n_class=3)
WORDS = np.array(["zero", "one", "two"])[DIGITS.target]
GREY = (DIGITS.images * 15).astype(np.uint8).repeat(2, axis=1).repeat(2, axis=2)
COLOUR = np.stack([GREY, GREY // 2, np.roll(GREY, 2, axis=2)], axis=3)
NOISE = {"kind": "impulse", "rate": 0.4}
RELEASED = Path(__file__).parents[1] / "release/recorded/models"


@pytest.fixture(autouse=True)
def folders(cli):
    for index in range(90):
        path = Path("train" if index < 45 else "test", WORDS[index], f"{index}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(COLOUR[index]).save(path)


def config(methods, **dataset):
    dataset = {"kind": "files", "test": "test", "colour": True} | dataset
    return {"dataset": dataset, "corruptions": {"noise": NOISE}, "methods": methods}


def cells(methods, out=None, **dataset):
    found = corruptbench.run(config(methods, **dataset), jobs=1, quiet=True, out=out)
    return found.set_index("method")


def saved(path="m.h5", **settings):
    return {"Saved": {"kind": "saved", "path": str(path), **settings}}


def train(cli, method, **dataset):
    Path("c.yaml").write_text(yaml.safe_dump(config({"M": method}, train="train", **dataset)))
    cli("train-prior", "c.yaml", "--save=m.h5", "--jobs=1")


@pytest.mark.parametrize(
    "method",
    [
        {"kind": "naive-bayes", "resize": 10, "crop": 8, "repair": "median", "augment": NOISE},
        {"kind": "src", "resize": [6, 5]},
    ],
    ids=lambda method: method["kind"],
)
def test_every_way_to_open_it_answers_as_the_trained_column_does(cli, method):
    train(cli, method)
    corruptbench.save(corruptbench.load("m.h5"), "again.h5")
    table = cells({"M": method} | saved("again.h5"), "out", train="train")
    for measure in ("accuracy", "calibration_error", "psnr", "mask_auc", "told"):
        np.testing.assert_equal(table.loc["Saved", measure], table.loc["M", measure], measure)
    assert "sha256" in json.dumps(json.loads(Path("out/provenance.json").read_text()))

    cli("corrupt", "c.yaml", "--export=export", "--jobs=1")
    truth = list(csv.DictReader(Path("export/noise/labels.csv").read_text().splitlines()))
    printed = list(
        csv.DictReader(io.StringIO(cli("classify", "again.h5", "export/noise/images").stdout))
    )
    right = [line["label"] == true["label"] for line, true in zip(printed, truth, strict=True)]
    assert 100 * np.mean(right) == pytest.approx(table.loc["M", "accuracy"], abs=0.01)
    pixels = np.stack([Image.open(line["path"]) for line in printed])
    assert corruptbench.load("again.h5").predict(pixels).tolist() == [r["label"] for r in printed]


def test_it_is_given_larger_images_as_its_data_set_read_them(cli):
    train(cli, "nearest-neighbour", resize=8, colour=False, normalise="range")
    assert cells(saved(), "out").loc["Saved", "accuracy"] > 70
    said = "as grey, resized to 8×8, normalised one by one: Saved"
    assert said in Path("out/table.md").read_text()


def test_classes_are_matched_by_name_and_cells_are_keyed_by_content(home):
    shutil.rmtree("test/one")  # the model knows more classes, and in another order
    corruptbench.save(NearestNeighbour().fit(GREY[:45], WORDS[:45]), "m.h5")
    right = cells(saved()).loc["Saved", "accuracy"]
    entries = set(home.rglob("*.h5"))
    shutil.copy("m.h5", "renamed.h5")
    assert cells(saved("renamed.h5")).loc["Saved", "accuracy"] == right > 70
    assert set(home.rglob("*.h5")) == entries

    corruptbench.save(NearestNeighbour().fit(GREY[:45], DIGITS.target[:45]), "m.h5")
    with pytest.raises(InputError, match=r"does not have .*'two'.* 0, 1, 2, which `classes`"):
        cells(saved())
    assert cells(saved(classes=["zero", "one", "two"])).loc["Saved", "accuracy"] == right
    assert set(home.rglob("*.h5")) > entries


def test_a_file_of_the_first_release_is_a_column_at_its_own_size():
    with pytest.raises(InputError, match=r"16×16 but the model knows 8×8.*resize: \[8, 8\]"):
        cells(saved(RELEASED / "svm.h5"))
    assert cells(saved(RELEASED / "svm.h5", resize=8), colour=False).loc["Saved", "accuracy"] > 50


def test_it_is_not_tested_on_its_training_images(cli):
    train(cli, "nearest-neighbour", resize=8)
    with pytest.raises(InputError, match="Saved: it was trained on 100% of these test images"):
        cells(saved(), test="train", resize=12)  # found by the files
    corruptbench.save(NearestNeighbour().fit(GREY[40:50] / 255, WORDS[40:50]), "m.h5")
    np.savez("test.npz", images=GREY[45:90], labels=WORDS[45:90])
    with pytest.raises(InputError, match="trained on 11% of these"):
        cells(saved(), test="test.npz")  # found by the pixels


def test_a_saved_repairer_is_not_tested_on_its_training_images(cli, monkeypatch):
    pytest.importorskip("torch"), pytest.importorskip("onnxruntime")
    monkeypatch.setattr("corruptbench.methods.repair.training.train", lambda state, *_: state)
    cli("train-repairer", "test", "--steps=1", "--save=r.h5", "--quiet")
    with pytest.raises(InputError, match="its repair was trained on 100%"):
        cells({"M": {"kind": "lda", "repair": "r.h5"}}, train="train")


def test_the_hashes_that_files_hold_never_change():
    assert pixel_hashes(COLOUR[:1]).tolist() == [17588506658699884172]
    assert len(set(pixel_hashes(COLOUR))) == len(COLOUR)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (saved("gone.h5"), "gone.h5: No such file"),
        (saved(__file__), "not a corruptbench model file"),
        (saved(RELEASED / "svm.h5", augment=NOISE), "not trained here"),
        (
            saved(RELEASED.parents[1] / "second/recorded/median-then-svm.h5", repair="median"),
            "already",
        ),
    ],
)
def test_what_cannot_be_a_saved_column_is_refused(column, message):
    with pytest.raises(InputError, match=message):
        cells(column)
