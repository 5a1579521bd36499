"""CSV files without a header."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout
from corruptbench.formats.reading import read_set

DIGITS, LABELS = (values[:200].astype(int) for values in load_digits(return_X_y=True))
PHOTOS = np.random.default_rng(0).integers(0, 256, (200, 64))
TABLE = np.column_stack([LABELS, DIGITS])
FRAME = pd.DataFrame(TABLE)
BARE = {"header": False, "index": False}


def assert_read(path, flat=DIGITS, labels=LABELS, **settings):
    raw = read_set(path, None, Layout(**settings))
    np.testing.assert_array_equal(raw.pixels.read(), flat.reshape(-1, 8, 8, 1))
    assert list(raw.labels) == list(map(str, labels))


@pytest.mark.parametrize(
    "save",
    [
        lambda path: FRAME.to_csv(path, **BARE),
        lambda path: FRAME.to_csv(path, index=False),
        lambda path: FRAME.to_csv(path),
        lambda path: FRAME.astype(float).to_csv(path, sep=";", decimal=",", **BARE),
        lambda path: FRAME.to_csv(path, encoding="utf-8-sig", quoting=1, sep="\t", **BARE),
        lambda path: FRAME.to_csv(path, lineterminator=",\r\n", **BARE),
        lambda path: np.savetxt(path, TABLE, delimiter=","),
        lambda path: np.savetxt(path, TABLE, "%d", ", ", header="My digits, 2024"),
    ],
)
def test_the_label_comes_first(tmp_path, save):
    save(tmp_path / "a.csv")
    assert_read(tmp_path / "a.csv")


@pytest.mark.parametrize("labels", [LABELS, np.array(["cat", "007"] * 100)])
@pytest.mark.parametrize("flat", [DIGITS, PHOTOS, PHOTOS / 256])
def test_a_label_that_comes_last_is_not_taken_for_a_pixel(tmp_path, flat, labels):
    path = tmp_path / "a.csv"
    pd.concat([pd.Series(labels), pd.DataFrame(flat)], axis=1).to_csv(path, **BARE)
    assert_read(path, flat, labels)
    pd.concat([pd.DataFrame(flat), pd.Series(labels)], axis=1).to_csv(path, **BARE)
    with pytest.raises(InputError, match=r"a\.csv: it has no header.*`labels_key: last`"):
        assert_read(path, flat, labels)
    assert_read(path, flat, labels, labels_key="last")


def test_a_first_column_of_one_value_needs_confirming(tmp_path):
    FRAME[LABELS == 7].to_csv(path := tmp_path / "a.csv", **BARE)
    with pytest.raises(InputError, match="`labels_key: first`"):
        assert_read(path)
    assert_read(path, DIGITS[LABELS == 7], LABELS[LABELS == 7], labels_key="first")


def test_a_table_without_labels_is_refused(tmp_path):
    pd.DataFrame(PHOTOS).to_csv(tmp_path / "a.csv", **BARE)
    with pytest.raises(InputError, match=r"a\.csv"):
        assert_read(tmp_path / "a.csv")


@pytest.mark.parametrize("line", ["{label},{name}\n", "{name};{label}\n"])
def test_a_list_of_files(tmp_path, line):
    for number, flat in enumerate(DIGITS[:3]):
        Image.fromarray(flat.reshape(8, 8).astype(np.uint8)).save(tmp_path / f"{number}.png")
    lines = (line.format(label=LABELS[n], name=f"{n}.png") for n in range(3))
    (tmp_path / "a.csv").write_text("".join(lines))
    assert_read(tmp_path / "a.csv", DIGITS[:3], LABELS[:3])


@pytest.mark.parametrize("labels", [LABELS, LABELS % 2, (LABELS == 3) * 1, LABELS * 0])
def test_a_corner_pixel_that_varies_is_not_taken_for_the_label(tmp_path, labels):
    flat = (DIGITS > 7) * 1
    flat[:, 0] = flat[:, 1] = np.random.default_rng(0).random(200) < 0.3
    np.savetxt(path := tmp_path / "a.csv", np.c_[flat, labels], "%d", ",")
    with pytest.raises(InputError, match="`labels_key: last`"):
        assert_read(path)
    assert_read(path, flat, labels, labels_key="last")


def test_binary_pixels(tmp_path):
    flat = (DIGITS > 7) * 1
    flat[:, 0] = np.random.default_rng(0).random(200) < 0.3
    np.savetxt(path := tmp_path / "a.csv", np.c_[LABELS, flat], "%d", ",")
    assert_read(path, flat)
    np.savetxt(path, np.c_[flat, LABELS], "%d", ",")
    with pytest.raises(InputError, match="`labels_key: last`"):
        assert_read(path)


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.txt.gz"])
@pytest.mark.parametrize("delimiter", ", \t")
@pytest.mark.parametrize(
    "header", [[], ["label", *(f"p{i}" for i in range(64))], ["the class first"]]
)
@pytest.mark.parametrize("form", ["%.18e", "%3d"])
def test_whatever_savetxt_writes(tmp_path, name, delimiter, header, form):
    np.savetxt(tmp_path / name, TABLE[:30], form, delimiter, header=delimiter.join(header))
    assert_read(tmp_path / name, DIGITS[:30], LABELS[:30])
