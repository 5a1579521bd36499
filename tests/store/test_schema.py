from pathlib import Path
from types import UnionType
from typing import NamedTuple, get_args, get_origin, get_type_hints

import numpy as np
import pytest

from corruptbench.methods import METHODS
from corruptbench.methods.part import result_type
from corruptbench.settings import load_kind
from corruptbench.store import hdf5
from corruptbench.store.schema import PARTS, as_stored, from_stored

ADVICE = "state it in corruptbench/store/schema.py"


def assert_fits(layout, kind):
    while get_origin(kind) in (list, UnionType):
        layout = layout[0] if get_origin(kind) is list else layout
        kind = get_args(kind)[0]
    assert (layout is None) == (not hasattr(kind, "_fields")), f"{kind}: {ADVICE}"
    if layout is not None:
        assert len(layout) == len(kind._fields), f"{kind}: {ADVICE}"
        stored = [name.removesuffix("?") for name in layout]
        for name, (field, hint) in zip(layout, get_type_hints(kind).items(), strict=True):
            has_moved = field != name.removesuffix("?") and field in stored
            is_alike = (layout[name] is None) == (layout.get(field) is None)
            assert not (has_moved and is_alike), f"{field} has moved"
            assert not name.endswith("?") or field in kind._field_defaults
            assert_fits(layout[name], hint)


@pytest.mark.parametrize("kind", METHODS)
def test_the_schema_states_all_that_a_kind_learns(kind):
    for name, part in load_kind(METHODS, kind)().parts().items():
        assert name in PARTS, ADVICE
        assert_fits(PARTS[name], result_type(part))


def test_every_part_is_documented():
    page = (Path(__file__).parents[2] / "docs/internals/model-file.md").read_text()
    assert [name for name in PARTS if f"| `{name}` |" not in page] == []


class Then(NamedTuple):
    centre: np.ndarray


class Now(NamedTuple):
    renamed: np.ndarray
    flag: bool = True
    spread: float | None = None


def round_trip(path, value, written, read):
    hdf5.write(path, {}, {"part": as_stored(value, written)})
    with hdf5.reading(path) as (_, file):
        return from_stored(file["part"], read, Now)


def test_fields_may_be_renamed_and_optional_ones_added(tmp_path):
    path, now = tmp_path / "part.h5", {"centre": None, "flag?": None, "spread?": None}
    assert round_trip(path, Then(np.ones(1)), {"centre": None}, now) == (1, True, None)
    for value in (Now(np.ones(1), False, 0.5), Now(np.ones(1))):
        assert list(map(repr, round_trip(path, value, now, now))) == list(map(repr, value))


def test_a_file_that_lacks_a_required_array_is_damaged(tmp_path):
    now = {"centre": None, "flag": None, "spread?": None}
    with pytest.raises(hdf5.DamagedFile, match="flag"):
        round_trip(tmp_path / "part.h5", Then(np.ones(1)), {"centre": None}, now)
