"""Classify corrupted images. The names in `__all__` are the public API; all else is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corruptbench.methods.gp import GPClassifier
    from corruptbench.methods.gp_regressor import ReplicatedGPRegressor
    from corruptbench.methods.robust import RobustClassifier
    from corruptbench.methods.vb import VBClassifier
    from corruptbench.store.model_file import load, save

__all__ = [
    "GPClassifier",
    "ReplicatedGPRegressor",
    "RobustClassifier",
    "VBClassifier",
    "load",
    "save",
]

# Imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "GPClassifier": "methods.gp",
    "ReplicatedGPRegressor": "methods.gp_regressor",
    "RobustClassifier": "methods.robust",
    "VBClassifier": "methods.vb",
    "load": "store.model_file",
    "save": "store.model_file",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
