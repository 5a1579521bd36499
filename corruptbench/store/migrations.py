"""Model files of earlier releases, read as today's. Nothing else knows an old format."""

from typing import Any

import h5py
import numpy as np

from corruptbench.methods.repair.network import layout
from corruptbench.methods.repair.weights import Design, Layer, Network, Trained
from corruptbench.store.schema import PARTS, from_stored


def upgraded(header: dict[str, Any]) -> dict[str, Any]:
    if header["kind"] == "repairer":
        training = {key: header["settings"][key] for key in ("steps", "leave_out")}
        return {"repair": {"kind": "blind", **training}} | header
    for migrate in (_from_1, _from_2)[header["format"] - 1 :]:
        header = migrate(header)
    return header


def part_in(file: h5py.Group, name: str) -> h5py.Group:
    """The first release's Robust had one recogniser, which now stands in for both."""
    return file["recogniser" if name == "unsigned-recogniser" and name not in file else name]


def repairer_in(group: h5py.Group) -> Trained:
    """Format 2's was a restorer of three levels, which was not told the image's size."""
    if "layers" not in group:
        return from_stored(group, PARTS["repairer"], Trained)
    layers = from_stored(group["layers"], [{"kernel": None, "bias": None}], list[Layer])
    widths, encoder, decoder = np.array([[16, 48, 80], [0, 1, 1], [0, 2, 1]])
    design = Design(widths, encoder, decoder, channels=len(layers[-1].bias))
    kernel, bias = layers[code := list(layout(design)).index("code.in")]
    layers[code] = Layer(np.pad(kernel, ((0, 0), (0, 1), (0, 0), (0, 0))), bias)
    return Trained(Network(design, layers), [])


def _from_1(header: dict[str, Any]) -> dict[str, Any]:
    return {"channels": 1} | header


def _from_2(header: dict[str, Any]) -> dict[str, Any]:
    """Keys were optional, and `resize` said whether files are stretched to the model's shape."""
    steps = header.get("preprocessing") or {"resize": header["shape"] if header["resize"] else None}
    colour = steps.get("colour") or header["channels"] > 1
    absent: dict[str, Any] = {"normalise": None, "repair": None, "input": {}, "augmented": False}
    return absent | header | {"preprocessing": steps | {"colour": colour}}
