"""The package's one way to compile a hot loop with numba, and keep the machine code on disk.

numba's own cache watches the loop's file: a comment there compiles it again, and a changed constant
in another file does not. Ours is keyed by the loop's bytecode and by all that numba freezes into
it, wherever that is defined. So installs that share a NUMBA_CACHE_DIR also share their loops.
"""

import dis
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile


def compiled(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`@compiled`, or `@compiled(fastmath=True)` with any of `numba.njit`'s options.

    The loop releases the GIL, and divides by zero as NumPy does.
    """
    if function is None:
        return partial(compiled, **options)
    dispatcher = numba.njit(function, **{"nogil": True, "error_model": "numpy", **options})
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        dispatcher._cache = _Cache(function, dispatcher)
    return dispatcher


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any], dispatcher: Any) -> None:
        super().__init__(function)
        self._dispatcher = dispatcher
        self._folder = Path(os.environ.get("NUMBA_CACHE_DIR") or self.cache_path)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """numba calls this before each load or save, so it can also choose the file."""
        target = sys.version, numba.__version__, np.__version__, codegen.magic_tuple()
        fields = [getattr(argument, "fields", None) for argument in signature]
        key = repr([target, signature, fields, *_frozen(self._dispatcher, set(), [])])
        name = f"{self._dispatcher.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"
        self._cache_file = IndexDataCacheFile(str(self._folder), name, source_stamp=None)
        return signature

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs the next process time, and nothing else
            super().save_overload(signature, result)


def _frozen(value: Any, seen: set[FunctionType], names: list[str]) -> Iterator[Any]:
    """All that compiling `value` depends on. `names` are those that its user mentions."""
    if hasattr(value, "py_func"):
        yield sorted(value.targetoptions.items())
        value = value.py_func
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value not in seen:
            seen.add(value)
            names = list(_names_in(value.__code__))
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            yield _instructions(value.__code__)
            yield from _frozen((value.__defaults__, *cells, *used), seen, names)
    elif isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] == "corruptbench":  # libraries come with versions
            members = tuple(vars(value)[name] for name in names if name in vars(value))
            yield from _frozen(members, seen, names)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _frozen(item, seen, names)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    else:
        yield value, getattr(value, "_fields", None)


@cache
def _instructions(code: CodeType) -> list[Any]:
    """The arguments and the bytecode, with no line number and no docstring."""
    steps: list[Any] = [code.co_varnames]
    for step in dis.get_instructions(code):
        value = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
        steps.append((step.opname, _instructions(value) if isinstance(value, CodeType) else value))
    return steps


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
