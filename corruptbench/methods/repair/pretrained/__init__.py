"""The weights that ship with the package. CREDITS.md says what they learned from."""

import io
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.network import FINDER, RESTORER, as_flat, from_flat
from corruptbench.methods.repair.weights import Trained

WEIGHTS = Path(__file__).with_name("weights.npz")


class Shipped(NamedTuple):
    trained: Trained
    trained_on: Array  # the photographs' hashes


@cache
def shipped() -> Shipped:
    with np.load(WEIGHTS) as file:
        restorer = from_flat(file["restorer"].astype(np.float32), RESTORER)
        finder = from_flat(file["finder"].astype(np.float32), FINDER)
        return Shipped(Trained(restorer, [finder]), file["trained_on"])


def packed(trained: Trained, trained_on: Array) -> bytes:
    """The content of `WEIGHTS`. Half precision moves no pixel by a grey level."""
    restorer, finder = (as_flat(n).astype(np.float16) for n in (trained.restorer, *trained.finders))
    content = io.BytesIO()
    np.savez_compressed(content, restorer=restorer, finder=finder, trained_on=trained_on)
    return content.getvalue()
