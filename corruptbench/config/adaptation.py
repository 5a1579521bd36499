"""A column's `adapt` and `stream`."""

from typing import Any

from corruptbench.columns.adaptation import ADAPTATIONS
from corruptbench.columns.adaptation.base import Adaptation
from corruptbench.columns.adaptation.plugin import PluginAdaptation
from corruptbench.columns.base import ColumnKind
from corruptbench.config.document import untyped
from corruptbench.config.kinds import built_in, find_plugin, split_kind, under
from corruptbench.config.stream import Stream
from corruptbench.settings import SettingError, validate


def build_adaptation(spec: Any) -> Adaptation | None:
    if spec is None:
        return None
    with under("adapt"):
        kind, settings = split_kind(spec)
        if ":" in kind:
            return PluginAdaptation(find_plugin(kind, settings))
        return built_in(ADAPTATIONS, kind, settings)


def stream_keys(spec: Any) -> dict[str, Any]:
    """Those that are given, checked. A column's go over the config's."""
    with under("stream"):
        if not isinstance(spec, dict | None):
            raise SettingError((), "should be a mapping, as in {batch: 200, order: shuffled}")
        return validate(Stream, untyped(spec or {}))


def check_adaptation(method: ColumnKind, adapt: Adaptation | None, keys: dict[str, Any]) -> None:
    if adapt and not method.can_adapt:
        cause = "only a PyTorch module can adapt: the kinds `torch`, `huggingface` and `resnet20`"
        raise SettingError(("adapt",), cause)
    if keys and not adapt:
        cause = "a frozen column answers alike in any order; add `adapt`, or leave this out"
        raise SettingError(("stream",), cause)
