"""From `{kind: ..., setting: ...}` to a corruption: for a row, for `augment` and for `corrupt`."""

import dataclasses
from typing import Any

from corruptbench.config.kinds import build_settings, find_plugin, split_kind, under
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.corruptions.base import Compose, Corruption
from corruptbench.corruptions.plugin import PluginCorruption
from corruptbench.settings import SettingError, load_kind

STORED = "stored"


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
