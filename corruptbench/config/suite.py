"""The `suite` key: a public benchmark's rows, regenerated or from its released files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from corruptbench.config.kinds import build_settings, split_kind
from corruptbench.config.schema import Row
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.corruptions.base import Clean
from corruptbench.corruptions.suites import SUITES, Suite
from corruptbench.datasets.released import find_suite
from corruptbench.datasets.stored import Originals, StoredRow
from corruptbench.errors import InputError, unknown
from corruptbench.formats.names import a_few
from corruptbench.settings import SettingError, load_kind

Key = tuple[str, int | None]  # a corruption's name and severity


@dataclass(frozen=True)
class _Settings:
    path: Path | None = None
    names: str | tuple[str, ...] | None = None
    severities: int | tuple[int, ...] | None = None


class SuiteRows(NamedTuple):
    rows: list[Row]
    absent: list[str]  # the labels of rows that were wanted, and that the folder lacks
    labels: list[str]  # of all that the benchmark has, which published figures may name


def build_suite(spec: Any) -> SuiteRows:
    kind, given = split_kind(spec)
    if kind not in SUITES:
        raise SettingError(("kind",), unknown("suite", kind, SUITES))
    name, suite, settings = str(kind), SUITES[kind], build_settings(_Settings, given)
    wanted = _wanted(suite, settings)
    clean, sources = (
        (Clean(), {key: _generator(name, *key) for key in wanted})
        if settings.path is None
        else _released(name, settings.path, wanted)
    )
    rows = [Row("clean", clean, suite=name)]
    for key in (key for key in wanted if key in sources):
        corruption, severity = key
        kinds = (f"{name}/{corruption}",)
        family = suite.families[corruption]
        rows.append(Row(_label(*key), sources[key], kinds, corruption, family, severity, name))
    absent = [_label(*key) for key in wanted if key not in sources]
    every = [_label(n, level) for n in suite.families for level in suite.severities or [None]]
    return SuiteRows(rows, absent, every)


def _wanted(suite: Suite, settings: _Settings) -> list[Key]:
    names = _chosen("names", settings.names, suite.families) or list(suite.scored)
    if settings.severities is not None and not suite.severities:
        raise SettingError(("severities",), "this suite has one severity for each corruption")
    severities = sorted(_chosen("severities", settings.severities, suite.severities))
    return [(name, level) for name in names for level in severities or suite.severities or [None]]


def _chosen(key: str, given: Any, valid: Any) -> list[Any]:
    if given == ():
        raise SettingError((key,), "needs at least one; leave it out for all")
    chosen = [] if given is None else given if isinstance(given, tuple) else [given]
    for index, item in enumerate(chosen):
        if item not in valid:
            what = "corruption" if key == "names" else "severity"
            raise SettingError((key, index), unknown(what, str(item), map(str, valid)))
    return list(dict.fromkeys(chosen))


def _released(suite: str, path: Path, wanted: list[Key]) -> tuple[StoredRow, dict[Key, Any]]:
    """The clean row covers the images that the folder has, so that the rows can be compared."""
    try:
        held = find_suite(suite, path)
    except InputError as error:
        raise SettingError(("path",), str(error)) from None
    if not (found := [held[key] for key in wanted if key in held]):
        has = a_few(dict.fromkeys(name for name, _ in held))
        raise SettingError(("path",), f"{path} has none of the rows asked for; it has {has}")
    return held.get(("identity", None), Originals(tuple(found))), held


def _generator(suite: str, name: str, severity: int | None) -> Any:
    kind = load_kind(CORRUPTIONS, f"{suite}/{name}")
    return kind(**SUITES[suite].settings, **({} if severity is None else {"severity": severity}))


def _label(name: str, severity: int | None) -> str:
    return name if severity is None else f"{name} {severity}"
