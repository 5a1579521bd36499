"""The package's one way to compile a hot loop with numba, and keep the machine code on disk.

numba freezes the constants and functions that a loop uses into its machine code, but its own cache
watches only the loop's file. Ours is also keyed by all that was frozen, wherever it is defined.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache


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

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        frozen = repr(list(_frozen(self._dispatcher, set(), [])))
        return *super()._index_key(signature, codegen), hashlib.sha256(frozen.encode()).digest()

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs the next process time, and nothing else
            super().save_overload(signature, result)


def _frozen(value: Any, seen: set[FunctionType], names: list[str]) -> Iterator[Any]:
    """All that compiling `value` depends on. `names` are those that its user mentions."""
    if hasattr(value, "py_func"):
        yield sorted(value.targetoptions.items())
        value = value.py_func
    if isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            names = list(_names_in(value.__code__))
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _frozen((value.__code__, value.__defaults__, *cells, *used), seen, names)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _frozen(value.co_consts, seen, names)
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
        yield value


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
