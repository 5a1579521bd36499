"""Arrays that stay in their files: `.npy` and HDF5."""

import pickle
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout
from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.formats.readers import npz
from corruptbench.formats.reading import read_set
from corruptbench.images import InMemory

COLOUR = np.random.default_rng(0).integers(0, 256, (12, 60, 40, 3), dtype=np.uint8)
GREY = COLOUR[..., :1]
LABELS = np.arange(12) % 3

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def as_npy(images, name="images.npy", labels="labels.npy"):
    np.save(name, images), np.save(labels, LABELS)
    return name


def as_hdf5(images):
    with h5py.File("a.h5", "w") as file:
        file.update(images=images, labels=LABELS)
    return "a.h5"


def read(name, colour=False, **settings):
    return read_set(Path(name), None, Layout(preprocessing=Preprocessing(colour), **settings))


@pytest.mark.parametrize("save", [as_npy, as_hdf5])
@pytest.mark.parametrize(
    ("stored", "expected", "settings"),
    [
        (COLOUR, COLOUR, {}),
        (np.moveaxis(COLOUR, 3, 1), COLOUR, {}),
        (np.asfortranarray(COLOUR), COLOUR, {}),
        (COLOUR.transpose(0, 3, 2, 1), COLOUR, {"order": "columns"}),
        (GREY[..., 0].astype(">f4"), GREY.astype("f4"), {}),
        (GREY.reshape(12, -1), GREY, {"shape": (60, 40)}),
        (GREY.swapaxes(1, 2).reshape(12, -1), GREY, {"shape": (60, 40), "order": "columns"}),
    ],
)
def test_any_rows_of_any_layout(save, stored, expected, settings):
    pixels = read(save(stored), expected is COLOUR, **settings).pixels
    assert pixels.shape == expected.shape and pixels.digest() == InMemory(expected).digest()
    for rows in ([9, 2, 3, 3], []):
        rows = np.array(rows, dtype=int)
        np.testing.assert_array_equal(pixels.take(rows).read(), expected[rows], strict=True)


@pytest.mark.parametrize("save", [as_npy, as_hdf5])
def test_pixels_travel_as_a_path_and_hold_no_file_open(save, tmp_path, monkeypatch):
    name = save(COLOUR)
    sent = pickle.dumps(read(name, colour=True).pixels.take(np.arange(3, 9)))
    assert len(sent) < COLOUR[0].nbytes / 4
    monkeypatch.chdir(tmp_path.parent)
    pixels = pickle.loads(sent)
    values = pixels.take(np.array([1])).read()
    np.testing.assert_array_equal(values, COLOUR[4:5])
    assert not [file for file in psutil.Process().open_files() if file.path.endswith(name)]


@pytest.mark.parametrize("save", [as_npy, as_hdf5])
def test_a_file_that_changes_or_goes_is_named(save):
    pixels = read(name := save(GREY)).pixels
    save(GREY * 1.0)
    with pytest.raises(InputError, match=f"{name}: it changed"):
        pixels.read()
    Path(name).unlink()
    with pytest.raises(InputError, match=f"{name}: "):
        pixels.read()


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("test_images.npy", "test_labels.npy"),
        ("X_test.npy", "y_test.npy"),
        ("xtest.npy", "ytest.npy"),
        ("testX.npy", "testY.npy"),
        ("test.npy", "test_labels.npy"),
        ("cifar10.1_v6_data.npy", "cifar10.1_v6_labels.npy"),
        ("fog.npy", "labels.npy"),
    ],
)
def test_labels_are_found_by_the_usual_names(images, labels):
    np.save("labels.npy", 0 * LABELS)
    assert list(read(as_npy(GREY, images, labels)).labels) == list("012") * 4


def test_labels_by_another_name():
    as_npy(GREY, "test_images.npy", "answers_test.npy")
    with pytest.raises(InputError, match=r"no labels beside it.* test_labels\.npy.*`labels_key`"):
        read("test_images.npy")
    for key in ("answers_test", "answers_{split}.npy"):
        assert len(read("test_images.npy", labels_key=key, split="test").labels) == 12


def test_one_file_of_labels_is_not_taken_for_two_sets():
    as_npy(GREY, "train.npy"), as_npy(GREY[::-1], "test.npy")
    with pytest.raises(InputError, match=r"labels\.npy may belong to it or to train\.npy"):
        read("test.npy", partner=Path("train.npy"))


@pytest.mark.parametrize("name", ["images.npy", "labels.npy"])
@pytest.mark.parametrize("length", [0, 5, 40, 130, -1])
def test_a_cut_off_file_is_named(name, length):
    as_npy(GREY)
    Path(name).write_bytes(Path(name).read_bytes()[:length])
    with pytest.raises(InputError, match=f"{name}: cut off"):
        read("images.npy")


def test_pickled_objects_and_appended_arrays_are_refused():
    with pytest.raises(InputError, match=r"images\.npy holds pickled"):
        read(as_npy(GREY.astype(object)))
    with Path(as_npy(GREY)).open("ab") as stream:
        np.save(stream, GREY)
    with pytest.raises(InputError, match=r"images\.npy: more follows"):
        read("images.npy")


@pytest.mark.parametrize("shape", [(10**7, 2, 2), (12, 10**5, 10**5), (12, 600, 600)])
def test_an_array_past_a_limit_is_refused(shape):
    with Path(as_npy(GREY)).open("wb") as stream:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(stream, header)
        stream.truncate(stream.tell() + 12 * 600 * 600)
    with pytest.raises(InputError, match=r"images\.npy: .*past the limit"):
        read("images.npy")


def test_a_large_uncompressed_npz_stays_on_disk_and_is_still_verified(monkeypatch):
    monkeypatch.setattr(npz, "_MOST_LOADED_BYTES", 10_000)
    np.savez("a.npz", labels=LABELS, images=COLOUR)
    pixels = read("a.npz", colour=True).pixels
    assert len(pickle.dumps(pixels)) < COLOUR[0].nbytes / 4
    np.testing.assert_array_equal(pixels.read(), COLOUR)
    content = Path("a.npz").read_bytes()
    Path("a.npz").write_bytes(content.replace(COLOUR[-1, 0].tobytes(), bytes(120)))
    with pytest.raises(InputError, match=r"a\.npz: cut off, damaged"):
        read("a.npz")
