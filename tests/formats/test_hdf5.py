"""HDF5, however the library lets an array be stored: the right values, or the cause."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout
from corruptbench.formats.reading import read_set

PIXELS = np.random.default_rng(0).integers(1, 256, (12, 6, 4), dtype=np.uint8)
LABELS = np.arange(12) % 3
NAMES = np.array(["cat", "dog", "été"])[LABELS]


@pytest.fixture(autouse=True)
def in_folder_above(in_empty_folder):
    """So that a path relative to the file is not also relative to the working folder."""
    Path("set").mkdir()
    for name, pixels in (("all", PIXELS), ("top", PIXELS[:6]), ("rest", PIXELS[6:])):
        with h5py.File(f"set/{name}.h5", "w") as file:
            file["deep/x"] = pixels
            file.create_dataset("unwritten", pixels.shape, "u1")


def read(store):
    with h5py.File("set/a.h5", "w") as file:
        store(file)
        for name, values in (("images", PIXELS), ("labels", LABELS)):
            if name not in list(file):
                file[name] = values
    return read_set(Path("set/a.h5"), None, Layout())


def images(**options):
    return lambda file: file.create_dataset("images", **options)


def labels(values, dtype=None):
    return lambda file: file.create_dataset("labels", data=values, dtype=dtype)


def linked(link):
    return lambda file: file.update({"a/first": PIXELS, "images": link, "a/up": file["/"]})


def hard_linked(file):
    file["a/first"] = PIXELS
    file["images"] = file["a/first"]


def virtual(*sources, name="deep/x"):
    def store(file):
        file["deep/x"], layout = PIXELS, h5py.VirtualLayout(PIXELS.shape, "u1")
        for path, start, stop in sources:
            path = str(Path(path[1:]).absolute()) if path[0] == "/" else path
            layout[start:stop] = h5py.VirtualSource(path, name, (stop - start, 6, 4))
        file.create_virtual_dataset("images", layout, fillvalue=0)

    return store


def external(name, saved_as, length=None):
    def store(file):
        Path(saved_as).write_bytes(b"header" + PIXELS.tobytes()[:length])
        file.create_dataset("images", PIXELS.shape, "u1", external=[(name, 6, PIXELS.size)])

    return store


def half_written(**options):
    def store(file):
        file.create_dataset("images", PIXELS.shape, "u1", chunks=(1, 6, 4), **options)
        file["images"][:6] = PIXELS[:6]

    return store


def unknown_filter(file):
    options = {"chunks": PIXELS.shape, "compression": 32999, "allow_unknown_filter": True}
    stored = file.create_dataset("images", PIXELS.shape, "u1", **options)
    stored.id.write_direct_chunk((0, 0, 0), b"packed")


def array_elements(file):
    file.create_dataset("images", (12,), np.dtype(("u1", (6, 4))))[...] = PIXELS


def ragged(file):
    file.create_dataset("images", (12,), h5py.vlen_dtype("u1"))[...] = PIXELS.reshape(12, -1)


RIGHT = {
    "soft link": linked(h5py.SoftLink("/a/first")),
    "hard link": hard_linked,
    "external link": linked(h5py.ExternalLink("all.h5", "deep/x")),
    "a broken link elsewhere": lambda file: file.update(other=h5py.SoftLink("/other")),
    "virtual": virtual(("top.h5", 0, 6), ("rest.h5", 6, 12)),
    "virtual, absolute": virtual(("/set/all.h5", 0, 12)),
    "virtual, moved": virtual(("/elsewhere/all.h5", 0, 12)),
    "virtual, from its own file": virtual((".", 0, 12)),
    "external storage beside it": external("raw.bin", "set/raw.bin"),
    "external storage in the working folder": external("set/raw.bin", "set/raw.bin"),
    "gzip": images(data=PIXELS, chunks=(5, 4, 3), compression="gzip", shuffle=True),
    "lzf": images(data=PIXELS, compression="lzf", fletcher32=True),
    "big-endian": images(data=PIXELS.astype(">f4")),
    "elements that are arrays": array_elements,
}
REFUSED = {
    "link to /gone, which is missing": linked(h5py.SoftLink("/gone")),
    "link to /images, which is missing": linked(h5py.SoftLink("/images")),
    "link to x in gone.h5, which is missing": linked(h5py.ExternalLink("gone.h5", "x")),
    "source gone.h5 is missing": virtual(("top.h5", 0, 6), ("gone.h5", 6, 12)),
    "needs 'other' in .*all.h5": virtual(("all.h5", 0, 12), name="other"),
    "144 of its values have no source": virtual(("top.h5", 0, 6), ("rest.h5", 0, 6)),
    "takes more from top.h5": virtual(("top.h5", 0, 12)),
    "source 'unwritten' in all.h5 .* never written": virtual(("all.h5", 0, 12), name="unwritten"),
    "in a circle": virtual((".", 0, 12), name="images"),
    "raw.bin, which is missing": external("raw.bin", "other.bin"),
    "raw.bin, which is cut off": external("raw.bin", "set/raw.bin", 100),
    "values were never written": images(shape=PIXELS.shape, dtype="u1"),
    "6 of its 12 chunks were never written": half_written(),
    r"filter .*\(32999\)": unknown_filter,
    "varying length": ragged,
    "'images' is empty": images(data=h5py.Empty("u1")),
    "real numbers, not complex": images(data=PIXELS * 1j),
    "'labels' was created, but": lambda file: file.create_dataset("labels", (12,), "i4"),
    "'labels' holds references": lambda file: labels([file["/"].ref] * 12, h5py.ref_dtype)(file),
    "labels should be numbers or text": labels(np.zeros(12, "i4, f4")),
    "image 3 is not UTF-8": labels(np.char.encode(NAMES, "latin-1")),
    "image 3 has no label": labels(LABELS, h5py.enum_dtype({"cat": 0, "dog": 1}, "i1")),
}


@pytest.mark.parametrize("form", RIGHT)
def test_stored_values_are_read(form):
    pixels = read(RIGHT[form]).pixels
    np.testing.assert_array_equal(pixels.read()[..., 0], PIXELS)
    rows = np.array([7, 2, 3, 3, 11])
    np.testing.assert_array_equal(pixels.take(rows).read()[..., 0], PIXELS[rows])


@pytest.mark.parametrize("message", REFUSED)
def test_missing_values_are_never_zeros(message):
    with pytest.raises(InputError, match=rf"a\.h5: .*{message}"):
        read(REFUSED[message])


def test_a_linked_group_is_searched():
    with h5py.File("set/a.h5", "w") as file:
        file.update(test=h5py.ExternalLink("all.h5", "deep"), y_test=LABELS)
    raw = read_set(Path("set/a.h5"), None, Layout(split="test"))
    np.testing.assert_array_equal(raw.pixels.read()[..., 0], PIXELS)


def test_a_stated_fill_value_is_believed_with_a_warning(caplog):
    pixels = read(half_written(fillvalue=9)).pixels.read()[..., 0]
    assert (pixels[:6] == PIXELS[:6]).all() and (pixels[6:] == 9).all()
    assert "6 of its 12 chunks were never written" in caplog.text


@pytest.mark.parametrize(
    "store",
    [
        labels(NAMES.astype(object), h5py.string_dtype()),
        labels(np.char.encode(NAMES)[:, None]),
        labels(LABELS, h5py.enum_dtype({"été": 2, "cat": 0, "dog": 1}, "i1")),
    ],
)
def test_labels_as_text(store):
    assert list(read(store).labels) == list(NAMES)


@pytest.mark.parametrize("chunks", [None, PIXELS.shape])
@pytest.mark.parametrize("written", [6, 12])
def test_an_unfinished_chunk_gets_a_warning(caplog, chunks, written):
    def store(file):
        images(shape=PIXELS.shape, dtype="u1", chunks=chunks)(file)[:written] = PIXELS[:written]

    read(store)
    assert ("is the file complete?" in caplog.text) == (written < 12)
