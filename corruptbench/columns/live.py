"""An object that was handed to `corruptbench.run`, as a column.

No key could cover what such an object runs, so its answers are never cached.
"""

import pickle
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import cloudpickle

from corruptbench.columns.base import ColumnKind
from corruptbench.columns.networks.base import Forward, Network, NormalisingSettings, Signature
from corruptbench.columns.networks.torch_module import forward_of
from corruptbench.columns.plugin import PluginColumn
from corruptbench.errors import InputError
from corruptbench.images import Domain
from corruptbench.io.downloads import Fetch
from corruptbench.keys.fingerprint import one_off_key
from corruptbench.settings import validate


def live_column(model: Any, settings: dict[str, Any]) -> tuple[str, ColumnKind]:
    """The kind to report it under, and the column. `settings` are a network's."""
    if hasattr(model, "fit") and hasattr(model, "predict") and not isinstance(model, type):
        if settings:
            raise InputError(f"{next(iter(settings))!r} is a setting of networks only")
        return "estimator", PluginColumn(_Object(model), getattr(model, "takes_colour", False))
    model = _runnable(model)
    if not callable(model) or isinstance(model, type):
        raise InputError(
            "expected a kind, a torch module, a function from images to logits, or an object with "
            f"`fit` and `predict`, not {model!r:.60}"
        )
    return "network", _Network(model=_Object(model), **validate(NormalisingSettings, settings))


def live_signature(model: Any) -> Signature:
    """An export's own; or else a module's channels, if it starts with a convolution."""
    if not _is_module(module := _runnable(model)):
        return Signature()
    if (signature := _Object(module, is_copy=False).load("cpu").signature) != Signature():
        return signature
    first = next((part for part in module.modules() if list(part.parameters(recurse=False))), None)
    return Signature((None, getattr(first, "in_channels", None), None, None))


def is_training(model: Any) -> bool:
    """Whether it is a module whose batch normalisation would follow the batch."""
    if not _is_module(model):
        return False
    kind = sys.modules["torch"].nn.modules.batchnorm._BatchNorm
    return any(isinstance(part, kind) and part.training for part in model.modules())


def _runnable(model: Any) -> Any:
    return model.module() if type(model).__name__ == "ExportedProgram" else model


@dataclass(frozen=True)
class _Object:
    value: Any = field(compare=False, repr=False)
    token: str = field(default_factory=one_off_key, repr=False)
    is_copy: bool = field(default=True, repr=False)  # or else the caller's own, which is not moved

    @property
    def settings(self) -> dict[str, Any]:
        return {}

    def imported(self) -> AbstractContextManager[Callable[..., Any]]:
        return nullcontext(self._unfitted)

    def _unfitted(self, random_state: int) -> Any:
        model = deepcopy(self.value)
        if getattr(model, "random_state", 0) is None:
            model.random_state = random_state
        return model

    def load(self, device: str) -> Forward:
        if not _is_module(module := self.value):
            return Forward(module, "cpu")
        own = next((str(weights.device) for weights in module.parameters()), "cpu")
        return forward_of(module, device if self.is_copy else own)


def _is_module(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def _can_be_copied(network: Any) -> bool:
    """TorchScript, parametrised weights and open sessions cannot; an export loses its shapes."""
    if _is_module(network):
        traced = sys.modules["torch"].fx.GraphModule
        if any(isinstance(part, traced) for part in network.modules()):
            return False
    try:
        pickle.loads(cloudpickle.dumps(network))
    except Exception:
        return False
    return True


@dataclass(frozen=True, kw_only=True)
class _Network(NormalisingSettings):
    model: _Object = field(repr=False)

    can_adapt = True

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        travels = _can_be_copied(self.model.value)
        return replace(self.network(replace(self.model, is_copy=travels), domain), travels=travels)
