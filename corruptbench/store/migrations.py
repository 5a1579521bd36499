"""Model files of earlier releases, read as today's. Nothing else knows an old format."""

from typing import Any

import h5py


def upgraded(header: dict[str, Any]) -> dict[str, Any]:
    if header["kind"] == "repairer":
        return header
    for migrate in (_from_1, _from_2)[header["format"] - 1 :]:
        header = migrate(header)
    return header


def part_in(file: h5py.Group, name: str) -> h5py.Group:
    """The first release's Robust had one recogniser, which now stands in for both."""
    return file["recogniser" if name == "unsigned-recogniser" and name not in file else name]


def _from_1(header: dict[str, Any]) -> dict[str, Any]:
    return {"channels": 1} | header


def _from_2(header: dict[str, Any]) -> dict[str, Any]:
    """Keys were optional, and `resize` said whether files are stretched to the model's shape."""
    steps = header.get("preprocessing") or {"resize": header["shape"] if header["resize"] else None}
    colour = steps.get("colour") or header["channels"] > 1
    absent: dict[str, Any] = {"normalise": None, "repair": None, "input": {}, "augmented": False}
    return absent | header | {"preprocessing": steps | {"colour": colour}}
