"""One small data set, written to the working folder in each format."""

import bz2
import gzip
import io
import shutil
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
from PIL import Image
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from corruptbench.datasets.files import Files
from corruptbench.images import grey

SHAPE = (6, 4)  # not square, so that a transposed image cannot pass
PIXELS = np.random.default_rng(0).integers(0, 256, (12, *SHAPE), dtype=np.uint8)
PIXELS[:, 0, :2] = 0, 255
FLAT = PIXELS.reshape(12, -1)
LABELS = np.repeat([1, 2, 10], 4)
HEADER = ["label", *(f"pixel{i}" for i in range(24))]


def both(path, **settings):
    return Files(train=Path(path), test=Path(path), **settings).load({})


def assert_clean(data, classes=("1", "2", "10")):
    for images in (data.train, data.test):
        np.testing.assert_allclose(grey(images.read()), PIXELS / 127.5 - 1, atol=1e-6)
        assert images.read().dtype == np.float32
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


def libsvm(name, pack=bytes):
    buffer = io.BytesIO()
    dump_svmlight_file(FLAT + 0.0, LABELS, buffer, zero_based=False)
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


def with_value(value):
    pixels = PIXELS.astype(float)
    pixels[2, 3, 3] = value
    return pixels
