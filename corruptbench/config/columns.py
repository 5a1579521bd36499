"""An entry of `methods` as a column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from annotated_types import Ge, Le

from corruptbench.columns import COLUMNS
from corruptbench.columns.base import ColumnKind
from corruptbench.columns.input import Input
from corruptbench.columns.plugin import PluginColumn
from corruptbench.columns.saved import Saved, SavedColumn
from corruptbench.config.adaptation import build_adaptation, check_adaptation, stream_keys
from corruptbench.config.corruptions import build_augment
from corruptbench.config.document import Text
from corruptbench.config.kinds import (
    NOT_IN_CONFIGS,
    build_settings,
    built_in,
    find_plugin,
    split_kind,
    under,
)
from corruptbench.config.repairs import build_repair
from corruptbench.config.schema import Column, Row
from corruptbench.corruptions.base import Corruption
from corruptbench.errors import InputError
from corruptbench.io.atomic import file_digest
from corruptbench.methods import METHODS
from corruptbench.plugins.plugin import Plugin
from corruptbench.repairs.base import RepairKind
from corruptbench.settings import SettingError

SAME_CORRUPTION, OTHER_FAMILIES = "same-corruption", "other-families"


_Side = Annotated[int, Ge(1), Le(4096)]


@dataclass(frozen=True)
class _InputKeys:
    resize: _Side | tuple[_Side, _Side] | None = None
    crop: _Side | tuple[_Side, _Side] | None = None
    colour: bool | None = None


def pop_input(settings: dict[str, Any]) -> Input:
    """Take the keys that state a column's input out of its settings."""
    given: Any = {key: settings.pop(key) for key in ("resize", "crop", "colour") if key in settings}
    keys = build_settings(_InputKeys, given)
    crop = (keys.crop, keys.crop) if isinstance(keys.crop, int) else keys.crop
    return Input(keys.resize, crop, {None: None, False: 1, True: 3}[keys.colour])


def build_column(label: str, spec: Any, rows: Sequence[Row]) -> Column:
    kind, settings = split_kind(spec)
    for key in ("repair", "resize", "crop", "colour"):
        if kind == "predictions" and settings.get(key) is not None:
            raise SettingError(
                (key,), "predictions were made elsewhere, so nothing can come before"
            )
    augment, taken = settings.pop("augment", None), pop_input(settings)
    adapt = build_adaptation(settings.pop("adapt", None))
    stream = stream_keys(settings.pop("stream", None))
    with under("repair"):
        repair = build_repair(settings.pop("repair", None))
    if kind == "saved":
        method, repair = _saved(built_in(COLUMNS, kind, settings), repair)
    else:
        method = _method(kind, settings)
    check_adaptation(method, adapt, stream)
    column = Column(
        str(label), str(kind), method, repair=repair, input=taken, adapt=adapt, stream_keys=stream
    )
    with under("augment"):
        if augment is not None and not column.method.parts():
            raise SettingError((), f"a column of the kind `{kind}` is not trained here")
        if augment in (SAME_CORRUPTION, OTHER_FAMILIES):
            by_row = {row.label: _companions(row, rows, augment) for row in rows}
            return replace(column, augment_rule=str(augment), augment_by_row=by_row)
        return replace(column, augment=build_augment(augment))


def _method(kind: Text, settings: dict[str, Any]) -> ColumnKind:
    if ":" in kind:
        plugin = find_plugin(kind, settings)
        return PluginColumn(plugin, bool(plugin.attribute("takes_colour", False)))
    for key in NOT_IN_CONFIGS:
        if key in settings:
            raise SettingError((key,), "comes from the data set and the seed, not from a method")
    if kind == "torch" and "model" in settings:
        settings["model"] = _model_function(settings)
    for key in ("name", "backbone"):  # on the hub, unless it is a folder beside the config
        if isinstance(name := settings.get(key), Text) and (name.folder / name).is_dir():
            settings[key] = str((name.folder / name).absolute())
    method = built_in(METHODS | COLUMNS, kind, settings)
    if kind not in METHODS:
        return method
    from corruptbench.columns.estimator import EstimatorColumn  # scikit-learn is slow to import

    return EstimatorColumn(method)


def _saved(stated: Saved, repair: RepairKind | None) -> tuple[ColumnKind, RepairKind | None]:
    from corruptbench.store.model_file import read_classifier  # scikit-learn is slow to import

    try:
        saved, digest = read_classifier(stated.path), file_digest(stated.path)
    except OSError as error:
        raise SettingError(("path",), f"{stated.path}: {error.strerror}") from None
    except InputError as error:
        raise SettingError(("path",), str(error)) from None
    if repair and saved.repair:
        raise SettingError(("repair",), f"{stated.path.name} holds a repair already")
    fitted = replace(saved.column, repair=None)
    history: Any = {"was_augmented": saved.was_augmented, "trained_on": saved.trained_on}
    traits = fitted.kind.traits._replace(needs_groups=False, can_be_saved=False, **history)
    column = SavedColumn(fitted.kind, digest, stated, fitted, saved.from_files, traits)
    return column, repair or saved.repair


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
