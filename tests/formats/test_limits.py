"""What is past a limit is refused from its header."""

import io
import struct
import zipfile
import zlib

import h5py
import numpy as np
import pytest
from PIL import Image

from corruptbench.errors import InputError
from corruptbench.io import table
from tests.formats.samples import LABELS, both, folder, hdf5, idx_pair, npz, written

pytestmark = pytest.mark.usefixtures("in_empty_folder")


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
        lambda: hdf5_claiming((10**7, 2, 2)),
        lambda: hdf5_claiming((12, 10**5, 10**5)),
        lambda: idx_claiming((10**5, 500, 500)),
        lambda: written("a.svm", f"1 {10**12}:1\n"),
        lambda: written("a.csv", "x" * (table.MOST_LINE_CHARACTERS + 1)),
        lambda: npz(labels=np.full(12, "x" * 256)),
    ],
)
def test_limits_are_held_from_headers(make):
    """The files hold none of the pixels that they claim, so reading on would be another error."""
    with pytest.raises(InputError, match="past the limit"):
        both(make())
