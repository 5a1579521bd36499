"""Classify corrupted images. The names in `__all__` are the public API; all else is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corruptbench.api.corrupt import corrupt
    from corruptbench.api.evaluate import evaluate
    from corruptbench.api.random_corruption import RandomCorruption
    from corruptbench.api.repairer import Repairer
    from corruptbench.api.run import run
    from corruptbench.api.saving import load, save
    from corruptbench.methods.gp.classifier import GPClassifier
    from corruptbench.methods.gp.regressor import ReplicatedGPRegressor
    from corruptbench.methods.photo.classifier import PhotoClassifier
    from corruptbench.methods.robust.classifier import RobustClassifier
    from corruptbench.methods.variational.classifier import VBClassifier

__all__ = [
    "GPClassifier",
    "PhotoClassifier",
    "RandomCorruption",
    "Repairer",
    "ReplicatedGPRegressor",
    "RobustClassifier",
    "VBClassifier",
    "corrupt",
    "evaluate",
    "load",
    "run",
    "save",
]

# Imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "GPClassifier": "methods.gp.classifier",
    "PhotoClassifier": "methods.photo.classifier",
    "RandomCorruption": "api.random_corruption",
    "Repairer": "api.repairer",
    "ReplicatedGPRegressor": "methods.gp.regressor",
    "RobustClassifier": "methods.robust.classifier",
    "VBClassifier": "methods.variational.classifier",
    "corrupt": "api.corrupt",
    "evaluate": "api.evaluate",
    "load": "api.saving",
    "run": "api.run",
    "save": "api.saving",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
