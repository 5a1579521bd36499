"""A user's own adaptation: `Class(module, **settings)`, which is then called on each batch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from corruptbench.columns.adaptation.base import Adaptation, Step
from corruptbench.errors import InputError
from corruptbench.keys.fingerprint import one_off_key
from corruptbench.plugins.plugin import Plugin


@dataclass(frozen=True)
class PluginAdaptation(Adaptation):
    plugin: Plugin

    def described(self) -> dict[str, Any]:
        plugin = self.plugin
        return {"kind": plugin.target, **plugin.settings, "code": plugin.shown_digest}

    def in_words(self) -> str:
        return self.plugin.target

    def start(self, module: Any) -> Step:
        with self.plugin.imported() as kind:
            adapted = _callable(kind(module, **self.plugin.settings), self.in_words())

        def step(pixels: Any) -> Any:
            with self.plugin.imported():
                return adapted(pixels)

        return step


@dataclass(frozen=True)
class LiveAdaptation(Adaptation):
    """A class that was handed to `corruptbench.run`. No key covers it, so it is never cached."""

    kind: Callable[[Any], Any] = field(compare=False, repr=False)
    token: str = field(default_factory=one_off_key, repr=False)

    def described(self) -> dict[str, Any]:
        return {"kind": self.in_words()}

    def in_words(self) -> str:
        return str(getattr(self.kind, "__name__", type(self.kind).__name__))

    def start(self, module: Any) -> Step:
        return _callable(self.kind(module), self.in_words())


def _callable(adapted: Any, name: str) -> Step:
    if not callable(adapted):
        raise InputError(f"the adaptation {name} needs `__call__(pixels)`, which gives the logits")
    return adapted
