"""An entry of `corruptions` as a row."""

from typing import Any

from corruptbench.config.corruptions import STORED, build_corruption
from corruptbench.config.document import Text
from corruptbench.config.kinds import build_settings, is_plugins_own, split_kind
from corruptbench.config.schema import Row, steps_of
from corruptbench.corruptions.base import Corruption
from corruptbench.corruptions.plugin import PluginCorruption
from corruptbench.datasets.stored import Stored
from corruptbench.settings import SettingError


def build_row(label: str, spec: Any) -> Row:
    kind, settings = split_kind(spec)
    family = None if is_plugins_own("family", kind, settings) else settings.pop("family", None)
    if not isinstance(family, Text | None):
        raise SettingError(("family",), "should be a name")
    if kind == STORED:
        stored, named = build_settings(Stored, settings), family and str(family)
        return Row(
            str(label), stored, (STORED,), named or str(label), named, names_family=bool(named)
        )
    source, kinds = build_corruption({"kind": kind, **settings})
    if family is not None:
        return Row(str(label), source, kinds, str(family), str(family), names_family=True)
    severity = getattr(source, "severity", None)
    return Row(str(label), source, kinds, _series(source, kinds), source.family, severity)


def _series(corruption: Corruption, kinds: tuple[str, ...]) -> str:
    """One plug-in class may draw many corruptions. Its numbers are taken for their severity."""
    words = [
        f"{name}={value}"
        for step in steps_of(corruption)
        if isinstance(step, PluginCorruption)
        for name, value in sorted(step.plugin.settings.items())
        if type(value) not in (int, float)
    ]
    return " + ".join(kinds) + (f" ({', '.join(words)})" if words else "")
