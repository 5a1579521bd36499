"""The `files` data set: every format, files as people save them, and what is refused."""

import bz2
import gzip
import io
import logging
import shutil
import struct
import unicodedata
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from corruptbench.datasets.files import Files
from corruptbench.datasets.splitting import held_out
from corruptbench.errors import InputError
from corruptbench.formats import limits

SHAPE = (6, 4)  # not square, so that a transposed image cannot pass
PIXELS = np.random.default_rng(0).integers(0, 256, (12, *SHAPE), dtype=np.uint8)
PIXELS[:, 0, :2] = 0, 255
FLAT = PIXELS.reshape(12, -1)
LABELS = np.repeat([1, 2, 10], 4)
HEADER = ["label", *(f"pixel{i}" for i in range(24))]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("corruptbench"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("corruptbench"), "handlers", [])


def both(path, **settings):
    return Files(train=Path(path), test=Path(path), **settings).load({})


def assert_clean(data, classes=("1", "2", "10")):
    for images in (data.train, data.test):
        np.testing.assert_allclose(images.images, PIXELS / 127.5 - 1, atol=1e-6)
        assert images.images.dtype == np.float32
        assert list(images.classes[images.labels]) == list(np.repeat(classes, 4))


def folder(name="set", save=lambda pixels, path: Image.fromarray(pixels).save(path), end=".png"):
    for number, (pixels, label) in enumerate(zip(PIXELS, LABELS, strict=True)):
        Path(name, str(label)).mkdir(parents=True, exist_ok=True)
        save(pixels, Path(name, str(label), f"é {number}{end}"))
    return name


def csv_text(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def pixel_rows(flat=FLAT, labels=LABELS):
    return [HEADER, *([label, *row] for label, row in zip(labels, flat, strict=True))]


def manifest_rows():
    folder()
    return [["path", "label"], *([f"set/{c}/é {i}.png", c] for i, c in enumerate(LABELS))]


def written(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def npz(name="set.npz", **arrays):
    np.savez(name, **({"images": PIXELS, "labels": LABELS} | arrays))
    return name


def hdf5(name="set.h5", **arrays):
    with h5py.File(name, "w") as file:
        file.update(arrays or {"images": PIXELS, "labels": LABELS})
    return name


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def idx_pair(images, labels, pack=bytes):
    written(labels, pack(idx(LABELS.astype(np.uint8))))
    return written(images, pack(idx(PIXELS)))


def libsvm(name, pack=bytes, zero_based=False):
    buffer = io.BytesIO()
    dump_svmlight_file(FLAT + 0.0 + zero_based, LABELS, buffer, zero_based=zero_based)
    return written(name, pack(buffer.getvalue()))


def mat(**variables):
    savemat("set.mat", variables)
    return "set.mat"


def mat_7_3(images, labels):
    """As MATLAB writes it: axes reversed, text as references to UTF-16, a header before all."""
    with h5py.File("set.mat", "w", userblock_size=512) as file:
        file["fea"] = images.T
        if labels.dtype.kind == "U":
            cells = file.create_dataset("gnd", (1, len(labels)), dtype=h5py.ref_dtype)
            cells.attrs["MATLAB_class"] = np.bytes_("cell")
            for i, label in enumerate(labels):
                file[f"#refs#/{i}"] = np.frombuffer(label.encode("utf-16-le"), "<u2")[:, None]
                file[f"#refs#/{i}"].attrs["MATLAB_class"] = np.bytes_("char")
                cells[0, i] = file[f"#refs#/{i}"].ref
        else:
            file["gnd"] = labels[None]
    with Path("set.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")
    return "set.mat"


def zipped():
    shutil.make_archive("set", "zip", ".", folder())
    with zipfile.ZipFile("set.zip", "a") as archive:
        archive.writestr("__MACOSX/set/1/._é 0.png", "resource fork")
    return "set.zip"


BY_COLUMNS = PIXELS.swapaxes(1, 2).reshape(12, -1)
FLAT_FORMS = {
    "csv": lambda: written("set.csv", csv_text(pixel_rows())),
    "csv gzipped": lambda: written("set.CSV.gz", gzip.compress(csv_text(pixel_rows()).encode())),
    "npz": lambda: npz(images=FLAT),
    "libsvm": lambda: libsvm("set.libsvm"),
    "libsvm bzipped": lambda: libsvm("usps.t.bz2", bz2.compress),
    "mat": lambda: mat(fea=BY_COLUMNS * 1.0, gnd=LABELS[:, None] * 1.0),
    "mat, an image a column": lambda: mat(X=BY_COLUMNS.T, Y=LABELS),
    "mat, padded text": lambda: mat(fea=BY_COLUMNS, gnd=LABELS.astype(str)),
    "mat, cells": lambda: mat(fea=BY_COLUMNS, gnd=LABELS.astype(str).astype(object)),
    "mat 7.3": lambda: mat_7_3(BY_COLUMNS, LABELS * 1.0),
    "mat 7.3, cells": lambda: mat_7_3(BY_COLUMNS, LABELS.astype(str)),
}
SHAPED_FORMS = {
    "folder": folder,
    "zip": zipped,
    "manifest": lambda: written("set.csv", csv_text(manifest_rows())),
    "npz": npz,
    "npz, channels last": lambda: npz(images=np.stack([PIXELS] * 3, axis=3)),
    "npz, channels first": lambda: npz(images=PIXELS[:, None]),
    "hdf5": hdf5,
    "hdf5, text": lambda: hdf5(images=PIXELS, labels=LABELS.astype("S")),
    "idx": lambda: idx_pair("a-images-idx3-ubyte", "a-labels-idx1-ubyte"),
    "idx dotted": lambda: idx_pair("a-images.idx3-ubyte", "a-labels.idx1-ubyte"),
    "idx.gz": lambda: idx_pair("a-images-idx3-ubyte.gz", "a-labels-idx1-ubyte.gz", gzip.compress),
    "mat, a stack": lambda: mat(images=np.moveaxis(PIXELS, 0, 2), labels=LABELS),
    "mat 7.3, a stack": lambda: mat_7_3(np.moveaxis(PIXELS, 0, 2), LABELS),
}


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
    assert both(folder(save=turned, end=".JPG")).train.shape == SHAPE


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
    np.testing.assert_allclose(files.train.images, arrays.train.images, atol=0.02)


CSV_FORMS = {
    "BOM and CRLF": lambda rows: "\ufeff" + csv_text(rows).replace("\n", "\r\n"),
    "CR": lambda rows: csv_text(rows).replace("\n", "\r"),
    "semicolons": lambda rows: "sep=;\n" + csv_text(rows, ";"),
    "tabs": lambda rows: csv_text(rows, "\t"),
    "empty rows": lambda rows: csv_text(rows).replace("\n", "\n\n,,\n"),
    "title": lambda rows: "Label,\nMy images, 2024\n\n" + csv_text(rows),
    "quotes and spaces": lambda rows: csv_text([[f'"{c}"' for c in row] for row in rows], ", "),
    "capitals": lambda rows: csv_text([[name.upper() for name in rows[0]], *rows[1:]]),
    "columns reversed": lambda rows: csv_text(row[::-1] for row in rows),
    "an index": lambda rows: csv_text([i or "", *row] for i, row in enumerate(rows)),
    "an id": lambda rows: csv_text([*row, i or "id"] for i, row in enumerate(rows)),
    "joined files": lambda rows: csv_text([*rows[:5], rows[0], *rows[5:]]),
}


@pytest.mark.parametrize("form", CSV_FORMS)
def test_csv_files_as_people_save_them(form):
    assert_clean(both(written("a.csv", CSV_FORMS[form](pixel_rows())), shape=SHAPE))
    assert_clean(both(written("b.csv", CSV_FORMS[form](manifest_rows()))))


def test_a_row_of_totals_is_refused_and_a_stray_label_is_pointed_out(caplog):
    with pytest.raises(InputError, match=r"a\.csv:14: the row 'Summe' sums the others"):
        both(written("a.csv", csv_text([*pixel_rows(), ["Summe", *FLAT.sum(0)]])), shape=SHAPE)
    both(written("a.csv", csv_text([*pixel_rows(), ["1O", *FLAT[0]]])), shape=SHAPE)
    assert "'1O' (a.csv:14)" in caplog.text


def test_decimal_commas_and_backslashes():
    text = csv_text(pixel_rows(FLAT / 255), ";").replace(".", ",")
    assert_clean(both(written("a.csv", text), shape=SHAPE))
    assert_clean(both(written("b.csv", csv_text(manifest_rows()).replace("/", "\\"))))


def test_every_scale_gives_the_same_bits():
    keys = {both(npz(images=p)).train_key for p in (PIXELS, PIXELS / 255, PIXELS / 127.5 - 1)}
    assert keys == {both(folder()).train_key}


@pytest.mark.parametrize("classes", [("007", "7", "NA"), ("1", "1.0", "True"), ("+1", "-1", "=1")])
def test_labels_keep_their_spelling(classes):
    labels = np.repeat(classes, 4)
    assert_clean(both(written("a.csv", csv_text(pixel_rows(labels=labels))), shape=SHAPE), classes)
    assert_clean(both(npz(labels=labels)), classes)
    lines = (
        [c, *(f"{i}:{v}" for i, v in enumerate(r, 1))] for c, r in zip(labels, FLAT, strict=True)
    )
    assert_clean(both(written("a.svm", csv_text(lines, " ")), shape=SHAPE), classes)


def test_an_accent_is_one_label_however_it_is_stored():
    for name, form in (("a", "NFC"), ("b", "NFD")):
        Path(folder(name), "10").rename(Path(name, unicodedata.normalize(form, "été")))
    assert_clean(Files(train=Path("a"), test=Path("b")).load({}), ("1", "2", "été"))


def test_mixed_sizes_need_a_resize_setting():
    Image.new("L", (8, 12), 51).save(Path(folder(), "1", "é 0.png"))
    with pytest.raises(InputError, match=r"é 0.png is 12×8, but most .* 6×4.*resize"):
        both("set")
    data = both("set", resize=SHAPE)
    np.testing.assert_allclose(data.train.images[0], -0.6, atol=1e-6)
    assert data.intake.resize
    np.testing.assert_allclose(
        both(npz(), resize=(3, 2), scale=(0, 255)).train.images,
        both(folder(), resize=(3, 2), scale=(0, 255)).train.images,
    )


@pytest.mark.parametrize("form", ["zip", "npz", "hdf5", "idx", "idx.gz", "mat, a stack"])
def test_a_cut_off_file_is_named(form):
    path = Path(SHAPED_FORMS[form]())
    content = path.read_bytes()
    for length in (0, 10, len(content) // 2, len(content) - 30):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=path.name):
            both(path)


@pytest.mark.parametrize("length", [0, 20, 55])
def test_a_cut_off_image_is_named_with_its_line(length):
    manifest = written("set.csv", csv_text(manifest_rows()))
    image = Path("set/2/é 5.png")
    image.write_bytes(image.read_bytes()[:length])
    with pytest.raises(InputError, match=r"set.csv:7: set/2/é 5.png: .*cut off"):
        both(manifest)


def with_value(value):
    pixels = PIXELS.astype(float)
    pixels[2, 3, 3] = value
    return pixels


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
        (lambda: libsvm("a.svm", zero_based=True), "a.svm:1: LIBSVM counts pixels from 1"),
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


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        ({}, {"labels": LABELS + 1}, "b.npz, image 5: no training image has the label '3'"),
        ({}, {"images": PIXELS[:, :4]}, "test images are 4×4, but the training images are 6×4"),
        ({}, {"groups": LABELS}, "only one of"),
        ({"groups": LABELS}, {"groups": LABELS + 1}, "no training image has the group '3'"),
        ({}, {"images": PIXELS / 255}, "another scale"),
        ({"images": PIXELS / 255}, {}, "another scale"),
        ({"images": PIXELS / 255}, {"images": PIXELS / 127.5 - 1}, "another scale"),
        ({"images": PIXELS / 127.5 - 1}, {"images": PIXELS / 255}, "another scale"),
    ],
)
def test_a_test_set_must_fit_the_training_set(train, test, message):
    with pytest.raises(InputError, match=message):
        Files(train=Path(npz("a.npz", **train)), test=Path(npz("b.npz", **test))).load({})


def test_a_stated_scale_is_believed():
    train, test = Path(npz("a.npz", images=PIXELS // 4)), Path(npz("b.npz"))
    data = Files(train=train, test=test, scale=(0, 255)).load({})
    np.testing.assert_allclose(data.test.images, PIXELS / 127.5 - 1, atol=1e-6)


def test_missing_test_pixels_reach_only_methods_that_take_them(cli):
    npz("a.npz"), npz("b.npz", images=with_value(np.nan))
    written(
        "c.yaml",
        "dataset: {kind: files, train: a.npz, test: b.npz}\n"
        "corruptions: {clean: none}\nmethods: {GP: gp, Near: nearest-neighbour}",
    )
    assert "NaN" in cli("infer", "c.yaml", "--jobs=1", code=2).stderr
    cli("infer", "c.yaml", "--jobs=1", "--method=GP")


def test_a_folder_that_is_already_split_is_not_read_as_two_classes():
    folder("set/train"), folder("set/test")
    with pytest.raises(InputError, match="both `train` and `test`"):
        Files(path=Path("set")).load({})
    assert_clean(both("set"))


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), min_size=1),
    st.floats(0.01, 0.99),
)
def test_the_split_gives_each_class_and_group_its_share(rows, share):
    labels, groups = np.array(rows).T
    is_test = held_out(labels, groups, share, 0)
    for label, group in set(rows):
        chosen = is_test[(labels == label) & (groups == group)]
        assert not chosen.all() and chosen.any() == (len(chosen) > 1)
        assert abs(chosen.sum() - share * len(chosen)) < 1


def test_the_split_follows_the_seed_and_not_the_format():
    first, same, other = (
        Files(path=Path(path), seed=seed, test_share=0.5).load({})
        for path, seed in ((folder(), 0), (npz(), 0), (npz(), 1))
    )
    assert first.test_key == same.test_key != other.test_key
    together = np.concatenate([first.train.flat, first.test.flat])
    assert len(first.test) == 6 and len(np.unique(together, axis=0)) == 12


def png_claiming(side):
    buffer = io.BytesIO()
    Image.new("L", (1, 1)).save(buffer, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + buffer.getvalue()[24:29]
    content = buffer.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header))
    return folder(save=lambda _, path: path.write_bytes(content + buffer.getvalue()[33:]))


def npz_claiming(shape):
    with zipfile.ZipFile("set.npz", "w") as archive:
        for name in ("images.npy", "labels.npy"):
            with archive.open(name, "w") as stream:
                header = {"descr": "|u1", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(stream, header)
    return "set.npz"


def hdf5_claiming(shape):
    with h5py.File(hdf5(labels=LABELS), "a") as file:
        file.create_dataset("images", shape, "u1", chunks=True)
    return "set.h5"


def idx_claiming(shape):
    idx_pair("a-images-idx3", "a-labels-idx1")
    return written("a-images-idx3", struct.pack(">HBB3I", 0, 8, 3, *shape) + bytes(8))


@pytest.mark.parametrize(
    "make",
    [
        lambda: png_claiming(600),
        lambda: png_claiming(10_000),
        lambda: png_claiming(100_000),
        lambda: npz_claiming((10**5, 500, 500)),
        lambda: npz_claiming((10**7, 2, 2)),
        lambda: hdf5_claiming((10**5, 500, 500)),
        lambda: idx_claiming((10**5, 500, 500)),
        lambda: written("a.svm", f"1 {10**12}:1\n"),
        lambda: written("a.csv", "x" * (limits.MOST_LINE_CHARACTERS + 1)),
        lambda: npz(labels=np.full(12, "x" * 256)),
    ],
)
def test_limits_are_held_from_headers(make):
    """The files hold none of the pixels that they claim, so reading on would be another error."""
    with pytest.raises(InputError, match="past the limit"):
        both(make())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("train: a", "give both `train` and `test`"),
        ("path: a, test: b", "give both `train` and `test`"),
        ("train: a, test: b, test_share: 0.5", "test_share: splits one `path`"),
        ("path: a, format: matt", "did you mean 'mat'"),
        ("path: a, scale: [1, 0]", "scale: should be"),
    ],
)
def test_settings_are_checked_with_the_config(cli, settings, message):
    dataset = f"dataset: {{kind: files, {settings}}}"
    written("c.yaml", dataset + "\ncorruptions: {clean: none}\nmethods: {A: gmm}")
    assert message in cli("run", "c.yaml", code=2).stderr


def test_faces_in_matlab_files_are_upright(mirror):
    """An upright face is nearly its own mirror image; one on its side is not."""
    sample = mirror.parent / "samples" / "YaleB_32x32.mat"
    if not sample.is_file():
        faces = np.random.default_rng(0).uniform(0, 50, (12, 32, 32))
        faces[:, 8:11, 5:12] = faces[:, 8:11, 20:27] = faces[:, 25, 10:22] = 255
        sample = Path(mat(fea=faces.swapaxes(1, 2).reshape(12, -1), gnd=LABELS * 1.0))
    data = Files(path=sample).load({})
    mean = data.train.images.mean(axis=0)
    assert np.abs(mean - mean[:, ::-1]).mean() < np.abs(mean - mean[::-1]).mean() / 2
    assert list(data.train.classes[:2]) == ["1", "2"]
