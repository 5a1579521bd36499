"""Everything that a config can name, with its settings' defaults."""

import dataclasses
import inspect
import json
from collections.abc import Mapping
from typing import NamedTuple

from corruptbench.columns import COLUMNS
from corruptbench.columns.adaptation import ADAPTATIONS
from corruptbench.config.kinds import NOT_IN_CONFIGS
from corruptbench.config.sources import bundled_configs, read_tree
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.corruptions.suites import SUITES
from corruptbench.datasets import DATASETS
from corruptbench.methods import METHODS
from corruptbench.repairs import REPAIRS
from corruptbench.settings import load_kind, setting_fields


class Item(NamedTuple):
    name: str
    summary: str
    settings: str = ""


def catalogue() -> dict[str, list[Item]]:
    configs = bundled_configs().items()
    return {
        "configs": [Item(name, read_tree(path).get("title", "")) for name, path in configs],
        "datasets": _kinds(DATASETS),
        "methods": _kinds(METHODS | COLUMNS),
        "repairs": _kinds(REPAIRS),
        "adaptations": _kinds(ADAPTATIONS),
        "corruptions": _kinds({name: home for name, home in CORRUPTIONS.items() if "/" not in name})
        + [_suite(name) for name in SUITES],
    }


def _kinds(registry: Mapping[str, str]) -> list[Item]:
    items = []
    for name in registry:
        kind = load_kind(registry, name)
        fields = [field for field in setting_fields(kind) if field.name not in NOT_IN_CONFIGS]
        settings = "  ".join(f"{field.name}={_as_typed(field.default)}" for field in fields)
        items.append(Item(name, (inspect.getdoc(kind) or "").partition("\n")[0], settings))
    return items


def _suite(suite: str) -> Item:
    """One entry for all of a public suite's kinds, which have the same settings."""
    names = list(SUITES[suite].families)
    first = f"{suite}/{names[0]}"
    settings = _kinds({first: CORRUPTIONS[first]})[0].settings
    summary = f"The {len(names)} corruptions of this public benchmark."
    return Item(f"{suite}/NAME", summary, f"{settings}  NAME: {', '.join(names)}".strip())


def _as_typed(default: object) -> str:
    if default is dataclasses.MISSING:
        return "(required)"
    return json.dumps(default, separators=(",", ":"), default=str).strip('"')
