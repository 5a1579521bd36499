import gzip
import struct

import numpy as np
import pytest

from corruptbench.datasets.mnist import MNIST
from corruptbench.errors import InputError
from corruptbench.formats.base import Layout
from corruptbench.formats.readers.idx import read_idx
from corruptbench.formats.reading import read_set
from corruptbench.io.downloads import gzip_digest


def header(code, *shape):
    return bytes([0, 0, code, len(shape)]) + struct.pack(f">{len(shape)}I", *shape)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("code", "letter"), [(8, "B"), (9, "b"), (11, "h"), (12, "i"), (13, "f"), (14, "d")]
)
def test_every_idx_type_is_read(tmp_path, pack, code, letter):
    values = [0, 1, 2, 3, 100, 200 if letter == "B" else -100]
    path = tmp_path / "any-name"
    path.write_bytes(pack(header(code, 1, 2, 3) + struct.pack(f">6{letter}", *values)))
    array = read_idx(path)
    assert array.tolist() == [[values[:3], values[3:]]]
    assert array.dtype == np.dtype(letter)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an IDX file"),
        (b"<html>", "not an IDX file"),
        (header(10, 1) + b"x", "not an IDX file"),
        (header(8, 2, 2)[:-1], "cut off in the header"),
        (header(8, 2, 2) + b"abc", "cut off at 3"),
        (header(8, 2, 2) + b"abcde", "more follow"),
        (header(14, *[2**32 - 1] * 3) + b"abc", "past the limit"),
        (header(8, 0, *[2**32 - 1] * 3), "not in the idx format"),
        (header(8, *[1] * 100) + b"a", "not an IDX file"),
        (gzip.compress(header(8, 4) + b"abcd", mtime=0)[:-6], "cut off"),
    ],
    ids=range(10),
)
def test_a_bad_idx_file_is_named_with_its_fault(tmp_path, content, cause):
    (tmp_path / "labels.idx").touch()
    (path := tmp_path / "images.idx").write_bytes(content)
    with pytest.raises(InputError, match=rf"images\.idx: .*{cause}"):
        read_set(path, None, Layout())


def test_a_missing_idx_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.idx: no such file"):
        read_set(tmp_path / "absent.idx", None, Layout())


def test_mnist_is_the_published_split(mirror):
    files = {file.name: mirror / "mnist" / file.name for file in MNIST.remote_files}
    data = MNIST().open(lambda file: files[file.name])
    assert data.checksums == {name: gzip_digest(path) for name, path in files.items()}
    assert (len(data.train), len(data.test), data.test.shape) == (60000, 10000, (28, 28, 1))
    images = data.test.read()
    assert (images.min(), images.max(), images.dtype) == (-1, 1, np.float32)
    assert list(data.train.classes[data.train.labels[:5]]) == list("50419")
    assert list(data.test.classes[data.test.labels[:5]]) == list("72104")
