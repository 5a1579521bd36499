"""Digests of settings, arrays and code: cache keys, and the seeds of random generators."""

import dataclasses
import hashlib
import json
import uuid
from functools import cache
from typing import Any

import numpy as np

from corruptbench.keys.installation import LIBRARIES, NUMERIC, versions
from corruptbench.keys.meaning import reached

_ONE_OFF = "0ff0" * 4  # no digest starts so by chance


def key_of(*inputs: Any) -> str:
    """A digest of `inputs`. A dataclass counts with its fields and with the code of its class."""
    text = json.dumps([inputs, versions(*NUMERIC)], sort_keys=True, default=_with_code)
    digest = hashlib.sha256(text.encode()).hexdigest()
    return _ONE_OFF + digest[len(_ONE_OFF) :] if f'"{_ONE_OFF}' in text else digest


def one_off_key() -> str:
    """Stands for what no key can cover. Every key that is made from it is one-off too."""
    return _ONE_OFF + uuid.uuid4().hex


def is_one_off(key: str) -> bool:
    """True if no later run could ask for this key, so its entry is not worth keeping."""
    return key.startswith(_ONE_OFF)


def rng_for(*inputs: Any) -> np.random.Generator:
    """A generator that depends on `inputs` alone.

    A dataclass counts with its `rng_name` and the settings that differ from their defaults, so
    neither a rename, an edit to its code nor a new setting changes what is drawn.
    """
    return np.random.default_rng(int(_digest(inputs, _without_defaults), 16))


@cache
def code_of(*roots: Any) -> str:
    """A digest of the code that these functions or classes can run, and of its libraries' versions.

    A method that is called on an argument is reached through the argument's annotation. A subclass
    is not, so it must be among the roots, or be in the key as a dataclass.
    """
    code = reached(*(f"{root.__module__}.{root.__qualname__}" for root in roots))
    return _digest([code, versions(*sorted(code.keys() & LIBRARIES))], None)


def _digest(value: Any, describe: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=describe).encode()).hexdigest()


def _with_code(value: Any) -> Any:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, np.ndarray):
        content = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return [value.dtype.str, value.shape, content]
    fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}
    kind: Any = type(value)
    return [kind.__name__, code_of(kind), fields]


def _without_defaults(value: Any) -> Any:
    changed = {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(value)
        if field.metadata.get("seeds", True) and getattr(value, field.name) != field.default
    }
    return [value.rng_name, changed]
