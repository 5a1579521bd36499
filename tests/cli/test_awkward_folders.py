from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench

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
    write_classes("data/seg_train")
    write_classes("data/seg_test")
    assert "(seg_test, seg_train) are taken as the classes" in cli("init", "data").stderr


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
