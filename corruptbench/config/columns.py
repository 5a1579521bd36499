"""An entry of `methods` as a column."""

from collections.abc import Sequence
from typing import Any

from corruptbench.columns import COLUMNS
from corruptbench.columns.base import ColumnKind
from corruptbench.columns.plugin import PluginColumn
from corruptbench.config.corruptions import build_corruptions
from corruptbench.config.document import Text
from corruptbench.config.kinds import (
    NOT_IN_CONFIGS,
    built_in,
    find_plugin,
    split_kind,
    under,
)
from corruptbench.config.repairs import build_repair
from corruptbench.config.schema import Column, Row
from corruptbench.corruptions.base import Corruption
from corruptbench.methods import METHODS
from corruptbench.plugins.plugin import Plugin
from corruptbench.settings import SettingError

SAME_CORRUPTION, OTHER_FAMILIES = "same-corruption", "other-families"


def build_column(label: str, spec: Any, rows: Sequence[Row]) -> Column:
    kind, settings = split_kind(spec)
    augment = settings.pop("augment", None)
    wanted = settings.pop("repair", None)
    method = _method(kind, settings)
    with under("repair"):
        if wanted is not None and kind == "predictions":
            raise SettingError((), "predictions were made elsewhere, so nothing can come before")
        repair = build_repair(wanted)
    with under("augment"):
        if augment is not None and not method.parts():
            raise SettingError((), f"a column of the kind `{kind}` is not trained here")
        if augment in (SAME_CORRUPTION, OTHER_FAMILIES):
            by_row = {row.label: _companions(row, rows, augment) for row in rows}
            return Column(str(label), str(kind), method, (), str(augment), by_row, repair)
        copies = tuple(corruption for corruption, _ in build_corruptions(augment))
    return Column(str(label), str(kind), method, copies, repair=repair)


def _method(kind: Text, settings: dict[str, Any]) -> ColumnKind:
    if ":" in kind:
        plugin = find_plugin(kind, settings)
        return PluginColumn(plugin, bool(plugin.attribute("takes_colour", False)))
    for name in NOT_IN_CONFIGS:
        if name in settings:
            raise SettingError((name,), "comes from the data set and the seed, not from a method")
    if kind == "torch" and "model" in settings:
        settings["model"] = _model_function(settings)
    method = built_in(METHODS | COLUMNS, kind, settings)
    if isinstance(method, ColumnKind):
        return method
    from corruptbench.columns.estimator import EstimatorColumn  # scikit-learn is slow to import

    return EstimatorColumn(method)


def _model_function(settings: dict[str, Any]) -> Plugin:
    target, depends = settings["model"], settings.pop("depends", None)
    if not isinstance(target, Text):
        raise SettingError(("model",), "should be module:function")
    try:
        return find_plugin(target, {"depends": depends}, settings.get("weights") is None)
    except SettingError as error:
        raise SettingError(
            ("model",) if error.path == ("kind",) else error.path, error.cause
        ) from None


def _companions(row: Row, rows: Sequence[Row], rule: str) -> tuple[Corruption, ...]:
    """The corruptions that a column which follows `rule` is trained on, for this row."""
    damaged = [other for other in rows if other.kinds]
    if rule == SAME_CORRUPTION:
        chosen = [other for other in damaged if other.series == row.series]
    else:
        chosen = [other for other in damaged if other.families.isdisjoint(row.families)]
    for other in chosen:
        if not isinstance(other.source, Corruption):
            raise SettingError((), f"the row {other.label!r} is stored, so it cannot be trained on")
    return tuple(other.source for other in chosen if isinstance(other.source, Corruption))
