"""Floats and 32-bit integers state no white, and one value must be one grey throughout a set."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from corruptbench.datasets.files import Files
from corruptbench.datasets.stored import Stored
from corruptbench.errors import InputError
from tests.formats.samples import assert_clean, both, folder

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def two_files(name, kind, *rows):
    for label, row in zip("ab", rows, strict=True):
        Path(name, label).mkdir(parents=True)
        tifffile.imwrite(Path(name, label, "0.tif"), np.array([row], kind))
    return Path(name)


@pytest.mark.parametrize("kind", ["u4", "i4", "i8"])
def test_a_set_that_passes_sixteen_bits(kind):
    values = np.array([[0, 60000], [60000, 70000]])
    path = two_files("set", kind, *values)
    with pytest.raises(InputError, match=r"reach 70,000.*`scale"):
        Files(test=path).load({})
    for data in (both(path, scale=(0, 70000)), Files(test=path, scale=(0, 70000)).load({})):
        np.testing.assert_allclose(data.test.read().reshape(2, 2), values / 35000 - 1, atol=1e-6)


def test_dark_test_images_are_read_as_the_training_images_are():
    train = two_files("train", "u4", [0, 60000], [0, 2**32 - 1])
    test = two_files("test", "u4", [0, 60000], [0, 60000])
    data = Files(train=train, test=test, colour=True).load({})
    np.testing.assert_allclose(data.test.read()[:, 0, 1], 60000 / 2**31 - 1, atol=1e-6)
    np.testing.assert_array_equal(data.test.read()[0], data.train.read()[0])


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    ("kind", "ends", "scale"),
    [
        *(("f4", ends, ends) for ends in [(0, 255), (-1, 1), (0, 1), (-1000, 3000)]),
        ("i8", (0, 255), (0, 255)),
        ("f4", (0, 1), (0, 255)),
        ("i4", (0, 65535), (0, 255)),
    ],
)
def test_scale_is_in_the_samples_units_or_in_a_files(kind, ends, scale, colour):
    def save(pixels, path):
        tifffile.imwrite(path, (pixels * ((ends[1] - ends[0]) / 255) + ends[0]).astype(kind))

    path = Path(folder(save=save, end=".tif"))
    source = Files(train=path, test=path, scale=scale, colour=colour)
    assert_clean(data := source.load({}))
    np.testing.assert_array_equal(Stored(path).open(source, data).images.read(), data.test.read())


@pytest.mark.parametrize("scale", [None, (0, 255)])
def test_floats_on_another_scale_are_told_the_remedy(scale):
    folder(save=lambda pixels, path: tifffile.imwrite(path, pixels / 127.5 - 1), end=".tif")
    with pytest.raises(InputError, match=r"0\.tif: float pixels .* `scale: \[BLACK, WHITE\]`"):
        both("set", scale=scale)


@pytest.mark.parametrize("end", [".png", ".tif"])
def test_twelve_bits_in_files_of_sixteen_state_their_own_white(end):
    def save(pixels, path):
        Image.fromarray(pixels.astype(np.uint16) * 16).save(path)

    assert_clean(both(folder(save=save, end=end), scale=(0, 4080)))
