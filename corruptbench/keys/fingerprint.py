"""Digests of settings, arrays and code: what cache keys and random streams are made from."""

import ast
import dataclasses
import hashlib
import json
import uuid
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).parents[1]
_ONE_OFF = "0ff0" * 4  # no digest starts so by chance
_NUMERIC_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")  # in every key
# In the keys of the code that imports them: each module, and the distributions that may hold it.
_OTHER_LIBRARIES = {
    "PIL": ["pillow"],
    "cv2": [
        f"opencv{extra}-python{gui}" for extra in ("", "-contrib") for gui in ("", "-headless")
    ],
    "h5py": ["h5py"],
    "imagecodecs": ["imagecodecs"],
    "onnx": ["onnx"],
    "onnxruntime": ["onnxruntime", "onnxruntime-gpu"],
    "pandas": ["pandas"],
    "safetensors": ["safetensors"],
    "skimage": ["scikit-image"],
    "tifffile": ["tifffile", "imagecodecs"],
    "torch": ["torch"],
    "transformers": ["transformers", "torch", "torchvision", "pillow"],
}


def key_of(*inputs: Any) -> str:
    """A digest of `inputs`. A dataclass counts with its fields and with the code of its class."""
    text = json.dumps([inputs, library_versions()], sort_keys=True, default=_with_code)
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
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _NUMERIC_LIBRARIES}


def installed_versions() -> dict[str, str]:
    """Of every installed library that may decode, damage or classify an image."""
    found = {}
    for name in sorted({name for names in _OTHER_LIBRARIES.values() for name in names}):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return library_versions() | found


@cache
def installation() -> dict[str, str]:
    """What a worker must share with the driver: this whole package, and the core's libraries."""
    sources = sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix)
    code = _digest([path.read_bytes() for path in sources], _with_code)
    imaging = {module: " ".join(_versions_of(module)) for module in ("cv2", "PIL")}
    return {"corruptbench": code[:12], **library_versions(), **imaging}


@cache
def code_of(module: str) -> str:
    """A digest of the code that importing and using a module of this package runs.

    That is its source and its packages', and likewise all that it imports, at the top or inside a
    function. A library counts with its version, whether or not it is installed or imported yet.
    """
    if _file_of(module) is None and module.startswith(f"{_PACKAGE.name}."):
        raise ModuleNotFoundError(module)
    code: dict[str, bytes | list[str]] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in code:
            code[name], imported = _read(name)
            pending += imported
    return _digest(code, _with_code)


@cache
def _read(module: str) -> tuple[bytes | list[str], list[str]]:
    """A module's source or a library's versions, and the others that it brings in."""
    if (file := _file_of(module)) is None:
        return _versions_of(module), []
    source = file.read_bytes()
    names = [module.rpartition(".")[0], *imported_names(source)]
    libraries = _OTHER_LIBRARIES.keys() & {name.partition(".")[0] for name in names}
    return source, [*filter(_file_of, names), *libraries]


def _versions_of(module: str) -> list[str]:
    versions = []
    for distribution in _OTHER_LIBRARIES.get(module, ()):
        with suppress(PackageNotFoundError):
            versions.append(version(distribution))
    return versions


def imported_names(source: bytes) -> list[str]:
    """Every dotted name that an import statement in `source` could mean as a module."""
    names = []
    pending: list[ast.AST] = [ast.parse(source)]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING":
            pending += node.orelse
        elif not isinstance(node, ast.expr):
            pending += ast.iter_child_nodes(node)
    return names


def _file_of(module: str) -> Path | None:
    package, *steps = module.split(".")
    if package != _PACKAGE.name:
        return None
    files = (_PACKAGE.joinpath(*steps, "__init__.py"), _PACKAGE / f"{'/'.join(steps)}.py")
    return next(filter(Path.is_file, files), None)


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
    return [value.rng_name, changed]
