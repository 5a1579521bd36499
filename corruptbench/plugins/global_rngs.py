"""The global generators of Python, NumPy and PyTorch, which a user's code may draw from."""

import inspect
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from corruptbench.plugins.private_copy import IMPORT_LOCK


@contextmanager
def borrowed() -> Iterator[None]:
    """Inside, `seed` also decides what `default_rng()` gives. Afterwards all is as it was."""
    with IMPORT_LOCK, ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
        entropy = vars(np.random.bit_generator)  # an unseeded generator calls its `randbits`
        undo.callback(entropy.update, randbits=entropy.get("randbits"))
        entropy["randbits"] = random.getrandbits
        yield


def seed(value: int) -> None:
    random.seed(value)
    np.random.seed(random.getrandbits(32))  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(random.getrandbits(32))


def construct(kind: Callable[..., Any], settings: dict[str, Any], value: int) -> Any:
    """Seed them, and pass `value` as `random_state` if `kind` takes one and has been given none."""
    takes_seed = "random_state" in inspect.signature(kind).parameters
    seed(value)
    return kind(**({"random_state": value} if takes_seed else {}) | settings)
