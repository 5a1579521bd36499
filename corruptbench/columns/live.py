"""An object that was handed to `corruptbench.run`, as a column.

No key could cover what such an object runs, so its answers are never cached.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from corruptbench.columns.base import ColumnKind
from corruptbench.columns.networks.base import Forward, Network, NormalisingSettings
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
    if not callable(model) or isinstance(model, type):
        raise InputError(
            "expected a kind, a torch module, a function from images to logits, or an object with "
            f"`fit` and `predict`, not {model!r:.60}"
        )
    return "network", _Network(model=_Object(model), **validate(NormalisingSettings, settings))


@dataclass(frozen=True)
class _Object:
    value: Any = field(compare=False, repr=False)
    token: str = field(default_factory=one_off_key, repr=False)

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
        torch = sys.modules.get("torch")
        if torch and isinstance(self.value, torch.nn.Module):
            for module in self.value.modules():  # `eval` would refuse an exported one
                module.training = False
            return forward_of(self.value, device)
        return Forward(self.value, "cpu")


@dataclass(frozen=True, kw_only=True)
class _Network(NormalisingSettings):
    model: _Object = field(repr=False)

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        return self.network(self.model, domain)
