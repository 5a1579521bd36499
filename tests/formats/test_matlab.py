"""MATLAB's kinds of array, in both versions of its file: the right values, or the cause."""

import struct

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout
from corruptbench.formats.reading import read_set

PIXELS = np.random.default_rng(0).integers(0, 3, (12, 6, 4)).astype(float)
FLAT = PIXELS.swapaxes(1, 2).reshape(12, -1)
LABELS = np.arange(12.0)[:, None] % 3
NAMES = ["cat", "été", "horse"] * 4


class Categorical:
    """All that a variable holds of an object: a pointer into a store elsewhere in the file."""

    POINTER = np.array([[0xDD000000, 2, 1, 1, 1, 1]], dtype="<u4").T


def cells(values):
    result = np.empty((len(values), 1), dtype=object)
    for index, value in enumerate(values):
        result[index, 0] = value
    return result


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def save_5(path, variables):
    savemat(path, {name: value for name, value in variables.items() if value is not Categorical})
    for name in (name for name, value in variables.items() if value is Categorical):
        flags = [element(6, struct.pack("<II", kind, 0)) for kind in (17, 13)]
        texts = b"".join(element(1, text.encode()) for text in (name, "MCOS", "categorical"))
        pointer = element(5, struct.pack("<ii", 6, 1)) + element(1, b"")
        pointer += element(6, Categorical.POINTER.tobytes())
        variable = element(14, flags[0] + texts + element(14, flags[1] + pointer))
        path.write_bytes(path.read_bytes() + variable)


def save_7_3(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


def put(file, name, value):
    """As MATLAB writes it: axes reversed, text as UTF-16, and cells as references."""
    kind, notes = "double", {}
    if value is Categorical:
        file[name], kind, notes = value.POINTER.T, "categorical", {"MATLAB_object_decode": 3}
    elif isinstance(value, dict):
        kind = "struct"
        for field, inner in value.items():
            put(file, f"{name}/{field}", inner)
    elif sparse.issparse(value):
        parts = {"data": value.data, "ir": value.indices.astype("u8"), "jc": value.indptr}
        file.create_group(name).update(parts)
        notes = {"MATLAB_sparse": value.shape[0]}
    elif not np.size(value) or (isinstance(value, str) and not value):
        file[name], kind, notes = np.zeros(2, "u8"), "canonical empty", {"MATLAB_empty": 1}
    elif (value := np.asarray(value)).dtype.kind == "U":
        rows = np.char.ljust(value, max(map(len, value.flat))).reshape(-1, 1)
        file[name], kind = rows.view("u4").astype("u2").T, "char"
    elif value.dtype.kind == "O":
        inner = [put(file, f"#refs#/{name}-{i}", cell).ref for i, cell in enumerate(value.flat)]
        file[name], kind = np.array([inner], h5py.ref_dtype), "cell"
    elif value.dtype == bool:
        file[name], kind = value.T.astype("u1"), "logical"
    else:
        file[name] = np.atleast_2d(value).T
    file[name].attrs.update(notes, MATLAB_class=np.bytes_(kind))
    return file[name]


@pytest.fixture(params=[save_5, save_7_3])
def read(request, tmp_path):
    def saved_and_read(keys=(), **variables):
        request.param(tmp_path / "a.mat", {"fea": FLAT, "gnd": LABELS} | variables)
        return read_set(tmp_path / "a.mat", None, Layout(shape=(6, 4), **dict(keys)))

    return saved_and_read


@pytest.mark.parametrize(
    ("images", "expected"),
    [
        (sparse.csc_array(FLAT), PIXELS),
        (sparse.csc_array(FLAT.T), PIXELS),
        (FLAT > 0, PIXELS > 0),
        (cells(PIXELS), PIXELS),
        (cells(FLAT[..., None]), PIXELS),
    ],
    ids=["sparse", "sparse columns", "logical", "cells", "flat cells"],
)
def test_images(read, images, expected):
    np.testing.assert_array_equal(read(fea=images).pixels.read()[..., 0], expected)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (np.array(NAMES), NAMES),
        (cells(NAMES), NAMES),
        (cells(LABELS), list("012") * 4),
        (sparse.csc_array(LABELS), list("012") * 4),
        (LABELS > 1, list("001") * 4),
    ],
    ids=["char", "cells of text", "cells of numbers", "sparse", "logical"],
)
def test_labels(read, labels, expected):
    assert list(read(gnd=labels).labels) == expected


def test_the_fields_of_a_struct(read):
    keys = {"images_key": "s/a", "labels_key": "s/b"}
    raw = read(keys, s={"a": FLAT[:6], "b": cells(NAMES[:6])})
    np.testing.assert_array_equal(raw.pixels.read()[..., 0], PIXELS[:6])
    assert list(raw.labels) == NAMES[:6]


def test_an_object_that_is_not_asked_for_does_no_harm(read):
    assert list(read(notes=Categorical).labels) == list("012") * 4


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"gnd": cells([*NAMES[1:], np.empty((0, 0))])}, "image 12 has no label"),
        ({"gnd": cells(["", *NAMES[1:]])}, "image 1 has no label"),
        ({"gnd": cells([np.ones(2), *NAMES[1:]])}, "label of image 1 is several values"),
        ({"gnd": cells([{"a": 1.0}] * 12)}, "'gnd' holds a struct"),
        ({"fea": FLAT[:6], "gnd": Categorical}, "categorical.*`cellstr`"),
        ({"fea": cells([*PIXELS[1:], PIXELS[0].T])}, r"cell 12 has the size \(4, 6\)"),
        ({"fea": np.empty((0, 0))}, "no images"),
    ],
)
def test_refusals(read, variables, message):
    with pytest.raises(InputError, match=rf"a\.mat: .*{message}"):
        read(**variables)
