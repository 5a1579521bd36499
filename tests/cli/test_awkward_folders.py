from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.config.survey import survey
from corruptbench.errors import InputError

DIGITS = load_digits(n_class=2)
IMAGES, LABELS = (DIGITS.images[:40] * 255 / 16).astype(np.uint8), DIGITS.target[:40]


def write_classes(folder):
    for number, (pixels, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        Path(folder, "ab"[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(Path(folder, "ab"[label], f"{number}.png"))


def test_a_float_image_on_another_scale_is_refused(cli):
    write_classes("data")
    Image.fromarray(IMAGES[0].astype(np.float32)).save("data/a/odd.tif")
    assert "odd.tif: float pixels should lie from 0 to 1" in cli("init", "data", code=2).stderr


def test_twelve_bits_in_a_sixteen_bit_file_get_an_error_row(cli):
    corruptbench.save(corruptbench.VBClassifier(refinement="none").fit(IMAGES, LABELS), "model.h5")
    Image.fromarray(IMAGES[1].astype(np.uint16) * 16).save("twelve.png")
    Image.fromarray(IMAGES[1].astype(np.uint16) * 257).save("sixteen.png")
    rows = cli("classify", "model.h5", "twelve.png", "sixteen.png", code=1).stdout.splitlines()
    assert "another scale" in rows[1] and rows[2].startswith("sixteen.png,1,")


def test_sets_under_unusual_names_are_pointed_out(cli):
    write_classes("data/monday")
    write_classes("data/tuesday")
    assert "(monday, tuesday) are taken as the classes" in cli("init", "data", code=2).stderr


def write_loose(folder):
    Path(folder).mkdir(parents=True)
    for number in range(4):
        Image.fromarray(IMAGES[number]).save(Path(folder, f"{number}.png"))


@pytest.mark.parametrize(
    ("train", "test", "unlabelled"),
    [
        ("seg_train/seg_train", "seg_test/seg_test", "seg_pred/seg_pred"),
        ("training_set", "test_set", "single_prediction"),
        ("train_images", "val_images", "test_images"),
        ("TrainData", "validset", "test1"),
        ("train", "Test (new)", "other"),
    ],
)
def test_sets_are_found_by_the_words_in_their_names(in_empty_folder, train, test, unlabelled):
    write_classes(f"data/{train}"), write_classes(f"data/{test}"), write_loose(f"data/{unlabelled}")
    found = survey(Path("data"), [])
    assert (found.training_images, found.test_images, found.classes) == (40, 40, 2)
    assert found.source.test.name == test.split("/")[0]


@pytest.mark.parametrize("write", [write_loose, write_classes])
def test_classes_may_have_such_words_in_their_names(in_empty_folder, write):
    write("data/train_station"), write_loose("data/test_tube")
    data = survey(Path("data"), ["dataset.class_level=1"]).source.open(None)
    assert set(data.test.classes) == {"train_station", "test_tube"}


@pytest.mark.parametrize("test", ["test.csv", "bare_test.csv", "test.npz", "test.npy"])
def test_a_training_table_is_split_where_the_test_file_has_no_labels(in_empty_folder, caplog, test):
    flat, names = IMAGES.reshape(40, 64), ",".join(f"pixel{i}" for i in range(64))
    np.savetxt("train.csv", np.c_[LABELS, flat], "%d", ",", header=f"label,{names}", comments="")
    if test.endswith(".csv"):
        np.savetxt(test, flat, "%d", ",", header=names * (test == "test.csv"), comments="")
    else:
        np.save(test, flat) if test == "test.npy" else np.savez(test, images=flat)
    found = survey(Path(), [])
    assert (found.source.path.name, found.training_images, found.test_images) == (
        "train.csv",
        30,
        10,
    )
    assert "testing on a share of train.csv" in caplog.text
    Path("valid.npz").write_bytes(b"damaged")
    with pytest.raises(InputError, match=r"valid\.npz"):
        survey(Path(), [])


@pytest.mark.parametrize("path", ["data", "both.npz"])
def test_init_finds_both_sets(cli, path):
    write_classes("data/train")
    write_classes("data/valid")
    np.savez("both.npz", X_train=IMAGES, y_train=LABELS, X_test=IMAGES, y_test=LABELS)
    cli("init", path, "--out", "c.yaml")
    assert "40 training and 40 test images in 2 classes" in Path("c.yaml").read_text()


def test_a_report_inside_the_image_folder_is_no_class(cli):
    write_classes(".")
    cli("init", ".", "--out", "c.yaml")
    first, second = (
        cli("run", "c.yaml", "--method", "Nearest", "--out", "results/c") for _ in "12"
    )
    assert second.stdout == first.stdout
