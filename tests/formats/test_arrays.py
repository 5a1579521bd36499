"""Every format gives the same images, and a file that cannot is named."""

from pathlib import Path

import numpy as np
import pytest

from corruptbench.datasets.files import Files
from corruptbench.errors import InputError
from corruptbench.images import grey
from tests.formats.samples import (
    BY_COLUMNS,
    FLAT,
    FLAT_FORMS,
    LABELS,
    PIXELS,
    SHAPE,
    SHAPED_FORMS,
    assert_clean,
    both,
    csv_text,
    hdf5,
    idx,
    mat,
    npz,
    pixel_rows,
    with_value,
    written,
)

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize("form", SHAPED_FORMS)
def test_formats_with_a_shape(form):
    assert_clean(both(SHAPED_FORMS[form]()))


@pytest.mark.parametrize("form", FLAT_FORMS)
def test_flat_formats_need_a_shape_unless_square(form):
    path = FLAT_FORMS[form]()
    assert_clean(both(path, shape=SHAPE))
    with pytest.raises(InputError, match=r"24 pixels an image.*set `shape"):
        both(path)


def test_key_names_order_and_format_can_be_set():
    hdf5("set.bin", a=BY_COLUMNS, b=LABELS, c=np.arange(12) % 2)
    keys = {"images_key": "a", "labels_key": "b", "groups_key": "c"}
    data = both("set.bin", format="hdf5", shape=SHAPE, order="columns", **keys)
    assert_clean(data)
    assert list(data.test.groups) == [0, 1] * 6


@pytest.mark.parametrize("form", ["x_{}", "{}/data", "{}_images"])
def test_one_file_may_hold_both_sets(form):
    arrays = {form.format("train"): PIXELS, form.format("test"): PIXELS[:5]}
    data = both(hdf5(y_train=LABELS, y_test=LABELS[:5], **arrays))
    assert (len(data.train), len(data.test)) == (12, 5)


@pytest.mark.parametrize("classes", [("007", "7", "NA"), ("1", "1.0", "True"), ("+1", "-1", "=1")])
def test_labels_keep_their_spelling(classes):
    labels = np.repeat(classes, 4)
    assert_clean(both(written("a.csv", csv_text(pixel_rows(labels=labels))), shape=SHAPE), classes)
    assert_clean(both(npz(labels=labels)), classes)


@pytest.mark.parametrize("form", ["zip", "npz", "hdf5", "idx", "idx.gz", "mat, a stack"])
def test_a_cut_off_file_is_named(form):
    path = Path(SHAPED_FORMS[form]())
    content = path.read_bytes()
    for length in (0, 10, len(content) // 2, len(content) - 30):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=path.name):
            both(path)


def edited_csv(old, new):
    return written("a.csv", csv_text(pixel_rows(0 * FLAT + np.arange(24))).replace(old, new, 1))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: npz(images=with_value(np.nan)), r"set.npz, image 3: .*NaN"),
        (lambda: npz(images=with_value(np.inf)), r"set.npz, image 3: .*infinite"),
        (lambda: npz(labels=0 * LABELS), r"one class only \('0'\)"),
        (lambda: npz(labels=LABELS[1:]), "11 labels"),
        (lambda: npz(labels=np.eye(12)), "one of the labels for each image"),
        (lambda: npz(labels=np.where(LABELS == 2, np.nan, 1)), "image 5 has no label"),
        (lambda: npz(labels=LABELS.astype(object)), "pickled"),
        (lambda: npz(images=0 * PIXELS), "blank"),
        (lambda: npz(images=PIXELS[:0], labels=LABELS[:0]), "no images"),
        (lambda: hdf5(faces=PIXELS, labels=LABELS), "it holds 'faces', 'labels'; set `images_key`"),
        (lambda: written("a-images-idx3-ubyte", idx(PIXELS)), "as a-labels-idx1-ubyte"),
        (lambda: written("a.txt", "some notes"), "a.txt:1: expected LIBSVM"),
        (lambda: written("a.xlsx", ""), "set `format`"),
        (lambda: "nowhere", "nowhere: no such file"),
        (lambda: edited_csv(",5,", ",five,"), "a.csv:2: 'five' in the column 'pixel5'"),
        (lambda: edited_csv(",5,", ",,"), "a.csv:2: .*NaN"),
        (lambda: edited_csv(",5,", ","), "a.csv:2: 24 cells, but the header has 25"),
        (lambda: edited_csv("\n1,", "\n,"), "a.csv:2: the label is empty"),
        (lambda: edited_csv("label", "digit"), "no header line with a column named 'label'"),
        (lambda: written("a.csv", "path,label\né,1".encode("latin-1")), "save it as UTF-8"),
    ],
)
def test_refusals_name_the_cause(make, message):
    with pytest.raises(InputError, match=message):
        both(make(), shape=SHAPE)


def test_faces_in_matlab_files_are_upright(mirror):
    """An upright face is nearly its own mirror image; one on its side is not."""
    sample = mirror.parent / "samples" / "YaleB_32x32.mat"
    if not sample.is_file():
        faces = np.random.default_rng(0).uniform(0, 50, (12, 32, 32))
        faces[:, 8:11, 5:12] = faces[:, 8:11, 20:27] = faces[:, 25, 10:22] = 255
        sample = Path(mat(fea=faces.swapaxes(1, 2).reshape(12, -1), gnd=LABELS * 1.0))
    data = Files(path=sample).load({})
    mean = grey(data.train.read()).mean(axis=0)
    assert np.abs(mean - mean[:, ::-1]).mean() < np.abs(mean - mean[::-1]).mean() / 2
    assert list(data.train.classes[:2]) == ["1", "2"]
