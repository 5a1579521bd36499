"""A list for a corruption's strength, as in `sigma: [0.1, 0.2]`, as one spec for each value."""

import dataclasses
import inspect
import re
import sys
from contextlib import redirect_stdout, suppress
from typing import Any, NamedTuple

from corruptbench.config.document import Text, typed
from corruptbench.config.kinds import find_plugin, split_kind, under
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.settings import SettingError, load_kind

_SMALLER_IS_WORSE = ("mesh",)


class Strength(NamedTuple):
    value: str  # as it was typed
    spec: dict[str, Any]


def sweep(spec: Any) -> list[Strength]:
    """From mild to severe; none if no setting, its own or a step's, lists several strengths."""
    kind, settings = split_kind(spec)
    spec = {"kind": kind, **settings}
    found = {
        name: [Strength(_shown(v), spec | {name: v}) for v in _ordered(kind, name, settings[name])]
        for name in _swept_settings(kind, settings)
    }
    if kind == "compose" and (steps := settings.get("steps")):
        steps = steps if isinstance(steps, list) else [steps]
        for index, step in enumerate(steps):
            with under("steps", index):
                for value, one in sweep(step):
                    chain = spec | {"steps": [*steps[:index], one, *steps[index + 1 :]]}
                    found.setdefault(f"step {index + 1}", []).append(Strength(value, chain))
    if len(found) > 1:
        cause = (
            f"only one setting can list strengths, not {' and '.join(found)}; add a row for each"
        )
        raise SettingError((), cause)
    return next(iter(found.values()), [])


def _swept_settings(kind: Text, settings: dict[str, Any]) -> list[str]:
    """Those that take one number, and were given a list."""
    lists = [name for name, value in settings.items() if isinstance(value, list)]
    if not lists or (kind not in CORRUPTIONS and ":" not in kind):
        return []
    if kind in CORRUPTIONS:
        fields = dataclasses.fields(load_kind(CORRUPTIONS, kind))
        return [f.name for f in fields if f.name in lists and type(f.default) in (int, float)]
    plugin = find_plugin(kind, {name: settings[name] for name in settings if name != "family"})
    # A plug-in that does not import fails its own cells later.
    with suppress(Exception, SystemExit), redirect_stdout(sys.stderr), plugin.imported() as target:
        parameters = inspect.signature(target).parameters
        return [name for name in lists if name in parameters and _is_number(parameters[name])]
    return []


def _is_number(parameter: inspect.Parameter) -> bool:
    if parameter.annotation is parameter.empty:
        return type(parameter.default) in (int, float)
    written = inspect.formatannotation(parameter.annotation)
    return set(re.findall(r"\w+", written)) <= {"int", "float", "None", "Optional", "Union"}


def _ordered(kind: str, name: str, values: list[Any]) -> list[Any]:
    """Sorted if the setting is a known kind's severity. Any other keeps the user's order."""
    numbers = typed({name: values})[name]
    if not values or any(numbers.count(number) > 1 for number in numbers):
        raise SettingError((name,), "should list one or more strengths, each once")
    is_severity = (
        kind in CORRUPTIONS and name == dataclasses.fields(load_kind(CORRUPTIONS, kind))[0].name
    )
    if not is_severity or any(type(number) not in (int, float) for number in numbers):
        return values
    return [values[numbers.index(n)] for n in sorted(numbers, reverse=kind in _SMALLER_IS_WORSE)]


def _shown(value: Any) -> str:
    return ",".join(map(_shown, value)) if isinstance(value, list) else str(value)
