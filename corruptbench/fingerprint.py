"""Digests of settings, arrays and code: what cache keys and random streams are made from."""

import ast
import dataclasses
import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).parent
_NUMERIC_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")


def key_of(*inputs: Any) -> str:
    """A digest of `inputs`. A dataclass counts with its fields and with the code of its class."""
    return _digest([inputs, library_versions()], _with_code)


def stream(*inputs: Any) -> np.random.Generator:
    """A generator that depends on `inputs` alone.

    A dataclass counts with its `stream_name` and the settings that differ from their defaults, so
    neither a rename, an edit to its code nor a new setting changes what is drawn.
    """
    return np.random.default_rng(int(_digest(inputs, _without_defaults), 16))


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _NUMERIC_LIBRARIES}


@cache
def installation() -> dict[str, str]:
    """The libraries' versions, and a digest of this whole package."""
    sources = sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix)
    code = _digest([path.read_bytes() for path in sources], _with_code)
    return {"corruptbench": code[:12], **library_versions()}


@cache
def code_of(module: str) -> str:
    """A digest of a module's source and of all that it imports from this package."""
    sources: dict[str, bytes] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            sources[name], imported = _read(name)
            pending += imported
    return _digest(sources, _with_code)


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    file = _file_of(module)
    if file is None:
        return b"", []
    source = file.read_bytes()
    return source, [name for name in imported_names(source) if _file_of(name)]


def imported_names(source: bytes) -> list[str]:
    """Every dotted name that an import statement in `source` could mean as a module."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names


def _file_of(module: str) -> Path | None:
    package, *steps = module.split(".")
    if package != _PACKAGE.name or not steps:
        return None
    stem = _PACKAGE.joinpath(*steps)
    return next((f for f in (stem.with_suffix(".py"), stem / "__init__.py") if f.is_file()), None)


def _digest(value: Any, describe: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=describe).encode()).hexdigest()


def _with_code(value: Any) -> Any:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, np.ndarray):
        content = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return [value.dtype.str, value.shape, content]
    fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}
    return [type(value).__name__, code_of(type(value).__module__), fields]


def _without_defaults(value: Any) -> Any:
    changed = {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(value)
        if field.metadata.get("seeds", True) and getattr(value, field.name) != field.default
    }
    return [value.stream_name, changed]
