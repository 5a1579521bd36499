"""Making a plug-in's random choices repeat, and vary with the config's seed."""

import inspect
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np


def construct(kind: Callable[..., Any], settings: dict[str, Any], seed: int) -> Any:
    """It is given `seed` as its `random_state`, if it takes one and the settings have none."""
    takes_seed = "random_state" in inspect.signature(kind).parameters
    seed_global_generators(seed)
    return kind(**({"random_state": seed} if takes_seed else {}) | settings)


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
