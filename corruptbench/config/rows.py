"""An entry of `corruptions` as a row."""

from typing import Any

from corruptbench.config.document import Text
from corruptbench.config.kinds import build_settings, built_in, find_plugin, split_kind, under
from corruptbench.config.schema import Row, steps_of
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.corruptions.base import Clean, Compose, Corruption
from corruptbench.corruptions.plugin import PluginCorruption
from corruptbench.datasets.stored import Stored
from corruptbench.settings import SettingError

STORED = "stored"


def build_row(label: str, spec: Any) -> Row:
    kind, settings = split_kind(spec)
    family = settings.pop("family", None)
    if family is not None and ":" in kind:
        try:  # a plug-in may have a setting of this name
            source, kinds = build_corruption(spec)
            return Row(str(label), source, kinds, _series(source, kinds))
        except SettingError as error:
            if error.path != ("family",):
                raise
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


def build_corruption(spec: Any) -> tuple[Corruption, tuple[str, ...]]:
    """With the kinds that it is made of."""
    kind, settings = split_kind(spec)
    if ":" in kind:
        return PluginCorruption(find_plugin(kind, settings)), (str(kind),)
    if kind == STORED:
        raise SettingError(
            ("kind",), "a stored row is whole: it is no step, and cannot be trained on"
        )
    corruption = built_in(CORRUPTIONS, kind, settings)
    if not isinstance(corruption, Compose):
        return corruption, () if isinstance(corruption, Clean) else (str(kind),)
    with under("steps"):
        steps = build_corruptions(settings.get("steps"))
    names = tuple(name for _, kinds in steps for name in kinds)
    return Compose(tuple(step for step, _ in steps)), names


def build_corruptions(specs: Any) -> list[tuple[Corruption, tuple[str, ...]]]:
    if not isinstance(specs, list):
        return [] if specs is None else [build_corruption(specs)]
    built = []
    for index, spec in enumerate(specs):
        with under(index):
            built.append(build_corruption(spec))
    return built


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
