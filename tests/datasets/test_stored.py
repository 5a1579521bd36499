"""Stored rows: someone's damaged files, paired with the test set or refused."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import dump_svmlight_file, load_digits

from corruptbench.datasets.files import Files
from corruptbench.datasets.stored import Stored
from corruptbench.errors import InputError

CLEAN = np.random.default_rng(0).integers(0, 256, (12, 6, 4), dtype=np.uint8)
CLEAN[:, 0, :2] = 0, 255
DAMAGED = 255 - CLEAN
SORTED, MIXED = np.repeat([1, 2, 10], 4), np.tile([1, 2, 10], 4)
NAMES = [f"{label}/photo {number}" for number, label in enumerate(SORTED)]

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def npz(name, images, labels=MIXED):
    np.savez(name, images=images, labels=labels)
    return name


def npy(images, labels=None):
    np.save("row.npy", images)
    if labels is not None:
        np.save("row_labels.npy", labels)
    return "row.npy"


def folder(name, images, names=NAMES, suffix=".png"):
    for image, file in zip(images, names, strict=True):
        Path(name, file).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(Path(name, file + suffix))
    return name


def opened(row, test=None, own_scale=None, **settings):
    test = Path(test or npz("test.npz", CLEAN))
    source = Files(train=test, test=test, **settings)
    return Stored(Path(row), own_scale).open(source, source.open(None))


def assert_row(row, positions=range(12), images=DAMAGED, labels=MIXED):
    positions = list(positions)
    np.testing.assert_allclose(row.images.read()[..., 0], images[positions] / 127.5 - 1, atol=1e-6)
    assert list(row.images.classes[row.images.labels]) == list(map(str, labels[positions]))


def as_hdf5():
    with h5py.File("row.h5", "w") as file:
        file.update(x_test=DAMAGED[:, None], y_test=MIXED * 1.0)
    return "row.h5"


def as_csv():
    pd.DataFrame(DAMAGED.reshape(12, -1)).assign(label=MIXED).to_csv("row.csv")
    return "row.csv"


def as_libsvm():
    dump_svmlight_file(DAMAGED.reshape(12, -1) * 1.0, MIXED, "row.svm")
    return "row.svm"


@pytest.mark.parametrize(
    "save",
    [
        lambda: npy(DAMAGED),
        lambda: npy(DAMAGED.reshape(12, -1).astype(float), MIXED),
        lambda: npz("row.npz", np.stack([DAMAGED] * 3, axis=3)),
        lambda: folder("row", DAMAGED, [f"{label}/{n:03}" for n, label in enumerate(MIXED)]),
        as_hdf5,
        as_csv,
        as_libsvm,
    ],
)
def test_any_format_in_the_test_sets_order(save):
    assert_row(row := opened(save()))
    assert list(row.positions) == list(range(12)) and row.masks is None


def test_the_first_images_only():
    assert_row(opened(npy(DAMAGED[:5])), range(5))
    assert_row(opened(npy(DAMAGED), test_limit=3), range(3))


def test_files_are_paired_by_name_whatever_their_suffix(caplog):
    test, some = folder("test", CLEAN), [1, 2, 7, 11]
    row = opened(folder("row", DAMAGED[some], [NAMES[i] for i in some], ".bmp"), test)
    assert_row(row, some, labels=SORTED)
    assert list(row.positions) == some and not caplog.text
    folder("row", DAMAGED[:1], ["2/stranger"])
    assert list(opened("row", test).positions) == some
    assert "like no test image: 2/stranger.png" in caplog.text


def test_files_with_other_names_are_paired_in_order():
    renamed = [f"{label}/photo {number + 1}" for number, label in enumerate(SORTED)]
    assert_row(opened(folder("row", DAMAGED, renamed), folder("test", CLEAN)), labels=SORTED)


def test_a_limit_that_is_spread_over_the_classes():
    test, kept = npz("test.npz", CLEAN, SORTED), [0, 1, 4, 5, 8, 9]
    for images, labels in ((DAMAGED, None), (DAMAGED[kept], SORTED[kept])):
        assert_row(opened(npy(images, labels), test, test_limit=6), kept, labels=SORTED)
    first = opened(npy(DAMAGED[:6], SORTED[:6]), test, test_limit=6)
    assert_row(first, kept[:4], labels=SORTED)
    assert list(first.positions) == [0, 1, 2, 3]
    Path("row_labels.npy").unlink()
    with pytest.raises(InputError, match="may be the test set's first, or those that `test_limit`"):
        opened("row.npy", test, test_limit=6)


def test_labels_may_be_the_numbers_of_named_classes():
    names = np.array(["ant", "bee", "cat"])[np.arange(12) % 3]
    row = opened(npy(DAMAGED, np.arange(12) % 3), npz("test.npz", CLEAN, names))
    assert_row(row, labels=names)


def test_rows_go_through_the_data_sets_steps():
    for settings in ({"resize": (3, 2)}, {"crop": 2}, {"normalise": "standard"}):
        source = Files(train=Path(npz("a.npz", CLEAN)), test=Path("a.npz"), **settings)
        data = source.open(None)
        row = Stored(Path(npy(CLEAN))).open(source, data)
        np.testing.assert_array_equal(row.images.read(), data.test.read())


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda: npy(DAMAGED, np.roll(MIXED, 1)), r"row\.npy, image 1: .*'10'.* 1 is '1'; 12 of"),
        (lambda: npy(DAMAGED, [*MIXED[:-1], 3]), r"row\.npy, image 12: its label is '3'"),
        (lambda: npy(DAMAGED, MIXED[:5]), r"row\.npy: 5 labels"),
        (lambda: npy(np.tile(DAMAGED, (5, 1, 1))), r"row\.npy: 60 images, .* has 12.*`suite`"),
        (lambda: npy(DAMAGED.swapaxes(1, 2)), r"row\.npy, image 1: it is 4×6, but .* are 6×4"),
        (lambda: npy(np.ones((12, 25))), r"row\.npy: 25 pixels an image, but .* are 6×4"),
        (lambda: npy(np.where(DAMAGED > 254, np.inf, 0)), "image 1: .* infinite"),
        (lambda: folder("row", DAMAGED), r"photo 1\.png: its label is '1'"),
        (lambda: "nowhere.npy", r"nowhere\.npy: no such file"),
    ],
)
def test_refusals_name_the_first_offender(save, message):
    with pytest.raises(InputError, match=message):
        opened(save())


def test_a_file_in_the_wrong_class_is_refused():
    moved = [*NAMES[:-1], "2/photo 11"]
    with pytest.raises(InputError, match=r"2/photo 11\.png: .* 10/photo 11\.png is '10'"):
        opened(folder("row", DAMAGED, moved), folder("test", CLEAN))


SCALES = [(0, 1), (-1, 1), (0, 16), (0, 255)]


@pytest.mark.parametrize("ours", SCALES)
@pytest.mark.parametrize("theirs", SCALES)
def test_another_scale_is_refused_until_it_is_stated(ours, theirs):
    test = npz("test.npz", np.interp(CLEAN, (0, 255), ours))
    row = npy(np.interp(DAMAGED, (0, 255), theirs))
    assert_row(opened(row, test, theirs))
    assert_row(opened(npy(DAMAGED), test))  # bytes state their own
    row = npy(np.interp(DAMAGED, (0, 255), theirs))
    if ours == theirs:
        assert_row(opened(row, test))
    elif (ours, theirs) != ((0, 255), (0, 16)):  # which a dark row could be
        with pytest.raises(InputError, match=r"row\.npy: .*`scale: \[BLACK, WHITE\]`"):
            opened(row, test)


@pytest.mark.parametrize(
    "damage",
    [
        lambda x: 0.1 * x,
        lambda x: 0.5 + 0.05 * (x - 0.5),
        lambda x: x + np.random.default_rng(0).normal(0, 0.4, x.shape),
        lambda x: np.where(x < 0.3, np.nan, x),
        lambda x: 0 * x,
    ],
)
@pytest.mark.parametrize("white", [1, 255])
def test_heavy_damage_is_no_other_scale(damage, white):
    row = opened(npy(damage(CLEAN / 255) * white), npz("test.npz", CLEAN / 255 * white))
    expected = np.clip(2 * damage(CLEAN / 255) - 1, -1, 1)
    np.testing.assert_allclose(row.images.read()[..., 0], expected, atol=1e-6)


@pytest.mark.parametrize(
    "settings", [{}, {"test_limit": 6}, {"normalise": "standard"}, {"resize": 8, "crop": 6}]
)
def test_an_export_reads_back_as_the_same_row(cli, settings):
    test = npz("test.npz", CLEAN / 100, np.repeat(["=a", "b", "c"], 4))
    dataset = {"kind": "files", "train": test, "test": test, **settings}
    rows = {"spots": {"kind": "impulse", "rate": 0.3}}
    config = {"dataset": dataset, "corruptions": rows, "methods": {"NN": "nearest-neighbour"}}
    Path("c.yaml").write_text(json.dumps(config))
    cli("corrupt", "c.yaml", "--export=out", "--jobs=1")
    with np.load("out/spots/arrays.npz") as arrays:
        images, masks = arrays["images"], arrays["masks"]
    exact, pictures = (opened(f"out/spots/{name}", test, **settings) for name in ("", "labels.csv"))
    for row, error in ((exact, 1e-6), (pictures, 0.01)):
        assert list(row.positions) == list(range(len(images)))
        expected = exact.images.scale.normalise(images)
        np.testing.assert_allclose(row.images.read()[..., 0], expected, atol=error)
        np.testing.assert_array_equal(row.masks.read().any(axis=3), masks)
    with pytest.raises(InputError, match=r"one row of this export: out.spots"):
        opened("out", test)


def test_a_flat_folder_is_paired_by_its_names_or_refused():
    numbered = opened(folder("flat", DAMAGED[:11], [str(number) for number in range(11)]))
    np.testing.assert_array_equal(numbered.images.pixels.read()[..., 0], DAMAGED[:11])
    stems = [name.partition("/")[2] for name in NAMES]
    named = opened(folder("named", DAMAGED[5:], stems[5:]), folder("test", CLEAN))
    assert named.positions.tolist() == list(range(5, 12))
    with pytest.raises(InputError, match="it has no labels"):
        opened(folder("from one", DAMAGED[:3], ["1", "2", "3"]))


@pytest.mark.parametrize(("black", "white"), [(0, 1), (-1, 1), (0, 255)])
def test_float_pictures_are_on_the_rows_stated_scale(black, white):
    floats = (black + DAMAGED / 255 * (white - black)).astype(np.float32)
    row = opened(folder("row", floats, suffix=".tif"), folder("test", CLEAN), (black, white))
    np.testing.assert_allclose(row.images.read()[..., 0], DAMAGED / 127.5 - 1, atol=1e-5)


@pytest.mark.parametrize(
    ("theirs", "stated"),
    [((0, 1), (0, 255)), ((0, 255), (0, 1)), ((-1, 1), (0, 1)), ((0, 1), (-1, 1))],
)
def test_a_stated_scale_is_held_against_the_pixels(theirs, stated):
    with pytest.raises(InputError, match="contradicts their `scale`"):
        opened(npy(np.interp(DAMAGED, (0, 255), theirs)), own_scale=stated)


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_a_row_without_labels_must_show_its_order(by_class, rate):
    digits, rng = load_digits(), np.random.default_rng(0)
    order = np.argsort(digits.target[:300], kind="stable") if by_class else np.arange(300)
    clean = digits.images[order]
    test = npz("test.npz", clean, digits.target[order])
    noisy = np.where(rng.random(clean.shape) < rate, rng.choice([0, 16], clean.shape), clean)
    for whole in (noisy, noisy[:200]):
        assert len(opened(npy(whole), test).positions) == len(whole)
    as_text = sorted(range(300), key=str)
    partly, some = noisy.copy(), rng.permutation(300)[:60]
    partly[some] = noisy[np.roll(some, 1)]
    for wrong in (
        *[partly] * (rate < 0.1),
        noisy[1:],
        np.delete(noisy, 150, 0),
        rng.permutation(noisy),
        noisy[as_text],
    ):
        with pytest.raises(InputError, match=r"row\.npy: it has no labels, and from image"):
            opened(npy(wrong), test)
