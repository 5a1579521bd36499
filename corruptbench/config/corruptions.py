"""From `{kind: ..., setting: ...}` to a corruption: for a row, for `augment` and for `corrupt`."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

from corruptbench.config.kinds import build_settings, find_plugin, split_kind, under
from corruptbench.config.sweeps import sweep
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.corruptions.base import Compose, Corruption
from corruptbench.corruptions.plugin import PluginCorruption
from corruptbench.settings import SettingError, load_kind

STORED = "stored"
T = TypeVar("T")


def build_corruption(spec: Any) -> tuple[Corruption, tuple[str, ...]]:
    """The corruption, and the names of the kinds that it is made of."""
    kind, settings = split_kind(spec)
    if ":" in kind:
        return PluginCorruption(find_plugin(kind, settings)), (str(kind),)
    if kind == STORED:
        raise SettingError(("kind",), "`stored` cannot be used in `compose` or `augment`")
    if kind not in CORRUPTIONS and (full := [k for k in CORRUPTIONS if k.endswith(f"/{kind}")]):
        raise SettingError(("kind",), f"{kind!r} needs its suite, as in {' or '.join(full)}")
    kind_class = load_kind(CORRUPTIONS, kind)
    if settings and not dataclasses.fields(kind_class):
        raise SettingError((next(iter(settings)),), f"{kind} takes no settings")
    corruption = build_settings(kind_class, settings)
    if kind != "compose":
        return corruption, () if kind == "none" else (str(kind),)
    with under("steps"):
        steps = _each(settings.get("steps"), build_corruption)
    names = tuple(name for _, kinds in steps for name in kinds)
    return Compose(tuple(step for step, _ in steps)), names


def build_augment(specs: Any) -> tuple[Corruption, ...]:
    """A list of strengths gives a copy for each."""

    def strengths(spec: Any) -> list[Corruption]:
        return [build_corruption(one)[0] for one in [each.spec for each in sweep(spec)] or [spec]]

    return tuple(corruption for copies in _each(specs, strengths) for corruption in copies)


def _each(specs: Any, build: Callable[[Any], T]) -> list[T]:
    if not isinstance(specs, list):
        return [] if specs is None else [build(specs)]
    built = []
    for index, spec in enumerate(specs):
        with under(index):
            built.append(build(spec))
    return built
