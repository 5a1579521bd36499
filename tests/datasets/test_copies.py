"""Test images that are copies of training images do not count."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from corruptbench.datasets.copies import first_copies
from corruptbench.datasets.files import Files
from corruptbench.datasets.stored import Stored
from corruptbench.formats.base import Raw
from corruptbench.images import InMemory

pytestmark = pytest.mark.usefixtures("in_empty_folder")

DIGITS = (load_digits().images * 255 / 16).astype(np.uint8)


def save(name, numbers, suffixes=("png",)):
    for number in numbers:
        Path(name, "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        for suffix in suffixes:
            image = Image.fromarray(DIGITS[number]).resize((16, 16))
            image.save(f"{name}/{'ab'[number % 2]}/{number}.{suffix}")
    return Path(name)


def pictures(images):
    return [int(Path(name).stem) for name in images.ids]


def test_a_split_keeps_a_pictures_copies_together_and_tests_it_once():
    data = Files(path=save("set", range(40), ("png", "bmp", "jpg", "tif"))).open(None)
    once = Files(path=save("once", range(40))).open(None)
    assert pictures(data.test) == pictures(once.test) and len(data.train) == 4 * len(once.train)
    assert "30 test images" in data.copies_note and once.copies_note is None


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("suffix", ["png", "bmp", "jpg", "webp", "gif"])
def test_copies_of_training_images_are_left_out(suffix, colour, caplog):
    train, test = save("train", range(20)), save("test", range(14, 30), [suffix])
    data = Files(train=train, test=test, colour=colour).open(None)
    assert sorted(pictures(data.test)) == list(range(20, 30))
    assert "6 test images that are copies of training images" in caplog.text


def test_a_stored_row_still_pairs_with_the_whole_test_set():
    source = Files(train=save("train", range(20)), test=save("test", range(14, 30)))
    data = source.open(None)
    np.save("row.npy", data.whole_test.pixels.read())
    row = Stored(Path("row.npy")).open(source, data)
    np.testing.assert_array_equal(row.images.read(), data.test.read())


def test_a_trained_column_is_not_tested_on_its_training_set(cli):
    save("set", range(8))
    Path("c.yaml").write_text(
        "dataset: {kind: files, train: set, test: set}\n"
        "corruptions: {clean: none}\nmethods: {NN: nearest-neighbour}"
    )
    assert "every test image is a copy" in cli("run", "c.yaml", "--jobs=1", code=2).stderr


def test_images_that_are_only_alike_are_no_copies():
    noise = np.random.default_rng(0).normal(0, 2, (30, 8, 8))
    for images in (
        DIGITS[..., None],
        (DIGITS[0] + noise)[..., None],
        (DIGITS[0] + noise)[:4, ..., None],
    ):
        names = np.full(len(images), "a.jpg")
        first = first_copies(
            Raw(Path(), InMemory(images), names, names, ids=names, files=names.tolist())
        )
        assert first.tolist() == list(range(len(images)))


@pytest.mark.parametrize("mode", ["L", "P", "JPEG"])
def test_a_copy_is_found_whatever_its_name_says(mode):
    rng = np.random.default_rng(0)
    for number in range(12):
        photo = Image.fromarray(rng.integers(0, 256, (6, 6, 3), "u1")).resize((48, 48))
        (folder := Path("set", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        photo.save(folder / f"{number}.png")
        copy = photo if mode == "JPEG" else photo.convert(mode)
        copy.save(folder / f"{number}.copy.png", "JPEG" if mode == "JPEG" else "PNG")
    data = Files(path=Path("set"), colour=True, resize=(32, 32)).open(None)
    assert (len(data.train), len(data.test)) == (16, 4)


@pytest.mark.parametrize("place", ["set", "set/damaged", "set/a/damaged"])
def test_an_export_inside_the_data_is_no_data(cli, place):
    before = Files(path=save("set", range(8))).open(None)
    Path("c.yaml").write_text(
        "dataset: {kind: files, path: set}\ncorruptions: {x: impulse}\nmethods: {A: gmm}"
    )
    cli("corrupt", "c.yaml", "--jobs=1", "--export", place)
    assert Files(path=Path("set")).open(None).checksums == before.checksums
