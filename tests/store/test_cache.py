import errno
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corruptbench.corruptions.base import Damaged
from corruptbench.store.cache import Cache, Entry

ENTRY = Entry("corrupted", "abc")
VALUE = Damaged(
    np.linspace(-1, 1, 48, dtype=np.float32).reshape(3, 4, 4), np.eye(4, dtype=bool)[None]
)


def test_an_entry_is_plain_hdf5(home):
    Cache(home).write(ENTRY, VALUE, "a test")
    with h5py.File(Cache(home).path(ENTRY)) as file:
        assert (file["value/images"][()] == VALUE.images).all()
        assert b'"format": 1' in file.attrs["header"]


@settings(max_examples=200)
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_changed_or_cut_entry_never_gives_other_values(home, where, cut):
    cache = Cache(home)
    cache.write(ENTRY, VALUE, "")
    content = bytearray(cache.path(ENTRY).read_bytes())
    content[int(where * len(content))] ^= 0x55
    cache.path(ENTRY).write_bytes(content[: int(where * len(content))] if cut else content)
    found = cache.read(ENTRY, Damaged)
    assert found is None or all(map(np.array_equal, found, VALUE))


def test_a_full_disk_names_the_file_and_leaves_nothing(home, monkeypatch):
    def fill_up(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OSError, match=r"No space left.*abc\.h5"):
        Cache(home).write(ENTRY, VALUE, "")
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_the_states_of_repairers_are_listed_and_pruned(home):
    (state := home / f"v1/repairers/{'a' * 64}.npz").parent.mkdir(parents=True)
    state.write_bytes(b"state")
    assert Cache(home).contents()["repairers"] == [state]
    assert Cache(home).prune([], 0) == (1, 5) and not state.exists()
