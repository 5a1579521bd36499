"""A repair in a model file: a repairer alone, or the step before a classifier."""

from typing import Any

import h5py

from corruptbench.methods.repair.weights import Trained
from corruptbench.repairs import REPAIRS
from corruptbench.repairs.base import RepairKind
from corruptbench.settings import load_kind, validate
from corruptbench.store.schema import PARTS, as_stored, from_stored

REPAIRER = "repairer"  # a file's kind, and the group of its weights


def stored_weights(repair: RepairKind | None) -> dict[str, Any]:
    learned = repair.learned if repair else None
    return {} if learned is None else {REPAIRER: as_stored(learned, PARTS[REPAIRER])}


def read_weights(file: h5py.Group) -> Trained:
    return from_stored(file[REPAIRER], PARTS[REPAIRER], Trained)


def read_step(settings: dict[str, Any], file: h5py.Group) -> RepairKind:
    settings = dict(settings)
    kind = load_kind(REPAIRS, settings.pop("kind"))
    repair: RepairKind = kind(**validate(kind, settings))
    return repair.assemble(read_weights(file)) if repair.part() else repair
