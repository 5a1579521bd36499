"""Folders of image files, as people save and arrange them."""

import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from corruptbench.datasets.files import Files
from corruptbench.errors import InputError
from tests.formats.samples import (
    PIXELS,
    SHAPE,
    assert_clean,
    both,
    csv_text,
    folder,
    manifest_rows,
    npz,
    written,
)

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def turned(pixels, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels)).save(path, exif=exif)


def with_palette(pixels, path):
    image = Image.fromarray(255 - pixels)
    image.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    image.save(path)


def ink_on_nothing(pixels, path):
    Image.fromarray(np.dstack([0 * pixels, 255 - pixels])).save(path)


@pytest.mark.parametrize(
    ("save", "end"),
    [
        (lambda p, path: Image.fromarray(p.astype(np.uint16) * 257).save(path), ".png"),
        (lambda p, path: Image.fromarray(p.astype(np.uint16) * 257).save(path), ".pgm"),
        (lambda p, path: Image.fromarray(p / np.float32(255)).save(path), ".tiff"),
        (lambda p, path: Image.fromarray(p).convert("RGBA").save(path), ".PNG"),
        (lambda p, path: Image.fromarray(p).convert("RGB").save(path), ".BMP"),
        (with_palette, ".png"),
        (ink_on_nothing, ".png"),
        (turned, ".png"),
        (turned, ".tif"),
    ],
)
def test_images_as_people_save_them(save, end, caplog):
    caplog.set_level("INFO", "corruptbench")
    assert_clean(Files(train=Path(folder()), test=Path(folder("other", save, end))).load({}))
    assert not caplog.text


def test_a_turned_jpeg_is_upright():
    assert both(folder(save=turned, end=".JPG")).train.shape == (*SHAPE, 1)


def test_clutter_is_passed_over_and_anything_else_is_named(caplog):
    folder()
    for name in (".DS_Store", "1/._a.png", "1/.ipynb_checkpoints/a.png", "__MACOSX/1/a.png"):
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        Path("set", name).write_text("clutter")
    Path("set/1/loop").symlink_to("..")
    assert_clean(both("set"))
    assert not caplog.text
    Path("set/1/notes.txt").touch(), Path("set/loose.png").touch(), Path("set/empty").mkdir()
    assert_clean(both("set"))
    assert all(name in caplog.text for name in ("1/notes.txt", "loose.png", "empty"))


def test_colour_becomes_grey_with_a_note(caplog):
    caplog.set_level("INFO", "corruptbench")
    colour = np.stack([PIXELS, PIXELS[::-1], 0 * PIXELS], axis=3)
    images = iter(colour)
    files = both(folder(save=lambda _, path: Image.fromarray(next(images)).save(path)))
    arrays = both(npz(images=colour))
    assert caplog.text.count("colour images were turned grey") == 2
    np.testing.assert_allclose(files.train.read(), arrays.train.read(), atol=0.02)


def test_an_accent_is_one_label_however_it_is_stored():
    for name, form in (("a", "NFC"), ("b", "NFD")):
        Path(folder(name), "10").rename(Path(name, unicodedata.normalize(form, "été")))
    assert_clean(Files(train=Path("a"), test=Path("b")).load({}), ("1", "2", "été"))


def test_mixed_sizes_need_a_resize_setting():
    Image.new("L", (8, 12), 51).save(Path(folder(), "1", "é 0.png"))
    with pytest.raises(InputError, match=r"é 0.png is 12×8, but most .* 6×4.*resize"):
        both("set")
    data = both("set", resize=SHAPE)
    np.testing.assert_allclose(data.train.read()[0], -0.6, atol=1e-6)
    assert data.file_settings.preprocessing.resize == SHAPE
    np.testing.assert_allclose(
        both(npz(), resize=(3, 2), scale=(0, 255)).train.read(),
        both(folder(), resize=(3, 2), scale=(0, 255)).train.read(),
    )


@pytest.mark.parametrize("length", [0, 20, 55])
def test_a_cut_off_image_is_named_with_its_line(length):
    manifest = written("set.csv", csv_text(manifest_rows()))
    image = Path("set/2/é 5.png")
    image.write_bytes(image.read_bytes()[:length])
    with pytest.raises(InputError, match=r"set.csv:7: set/2/é 5.png: .*cut off"):
        both(manifest)


def test_a_folder_that_is_already_split_is_not_read_as_two_classes():
    folder("set/train"), folder("set/test")
    with pytest.raises(InputError, match="both `train` and `test`"):
        Files(path=Path("set")).load({})
    assert_clean(both("set"))


def unlabelled(name):
    Path(name).mkdir(parents=True)
    Image.fromarray(PIXELS[0]).save(Path(name, "1.png"))


@pytest.mark.parametrize("test", ["set/test", "set/test/unknown", "set/Testing/Testing"])
@pytest.mark.parametrize("valid", ["set/valid", "set/VAL", "set/validation/validation"])
def test_the_validation_set_stands_in_for_unlabelled_test_images(test, valid, caplog):
    folder("set/train"), folder(valid), unlabelled(test)
    assert_clean(both("set"))
    assert f"labelled test set: {test.split('/')[1]}/" in caplog.text


def test_a_labelled_test_set_comes_before_the_validation_set():
    folder("set/train"), folder("set/test"), folder("set/val", lambda _, path: path.touch())
    assert_clean(both("set"))


def test_training_images_are_split_where_no_others_have_labels():
    folder("set/train"), unlabelled("set/test")
    data = Files(path=Path("set")).load({})
    assert (len(data.train), len(data.test)) == (9, 3)
    with pytest.raises(InputError, match="give it as `path`"):
        both("set")
