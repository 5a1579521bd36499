"""Settings. A kind is a dataclass: its fields, their types and their defaults are the schema."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Annotated, Any, get_type_hints

from annotated_types import Ge, Gt, Le
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from corruptbench.errors import InputError, unknown

Count = Annotated[int, Ge(1)]
Natural = Annotated[int, Ge(0)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Fraction = Annotated[float, Ge(0), Le(1)]

NO_SETTING = {"is_setting": False}  # the metadata of a field that no config can give


class SettingError(InputError):
    """A bad setting. `path` lets a config point at the line."""

    def __init__(self, path: tuple[str | int, ...], cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))}: {self.cause}"


def load_kind(registry: Mapping[str, str], name: str) -> Any:
    """Import the class that a registry lists as `module:Class`."""
    if name not in registry:
        raise SettingError(("kind",), unknown("kind", name, registry))
    module, _, attribute = registry[name].partition(":")
    return getattr(import_module(f"corruptbench.{module}"), attribute)


def settings_of(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}


def setting_fields(kind: type) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(kind) if field.metadata.get("is_setting", True)]


def validate(kind: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check `given` against the fields of `kind`, and convert each value to its field's type."""
    schema = _schema(kind)
    for name in given:
        if name not in schema.model_fields:
            raise SettingError((name,), unknown("key", name, schema.model_fields))
    try:
        checked = schema.model_validate(given)
    except ValidationError as error:
        raise _explain(error, given) from None
    return {name: getattr(checked, name) for name in given}


@cache
def _schema(kind: type) -> type[BaseModel]:
    hints = get_type_hints(kind, include_extras=True)
    fields: dict[str, Any] = {}
    for field in setting_fields(kind):
        required = field.default is field.default_factory is dataclasses.MISSING
        fields[field.name] = (hints[field.name], ... if required else None)
    config = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)
    return create_model(kind.__name__, __config__=config, **fields)


def _explain(error: ValidationError, given: Any) -> SettingError:
    first = error.errors()[0]
    path: list[str | int] = []
    for step in first["loc"]:  # pydantic mixes the names of a union's members into the path
        if (isinstance(given, Mapping) and step in given) or (
            isinstance(given, list) and isinstance(step, int) and step < len(given)
        ):
            path.append(step)
            given = given[step]  # type: ignore[index]
    if first["type"] == "missing" and not path:
        return SettingError((), f"the key {first['loc'][0]!r} is missing")
    if first["type"] == "missing":
        return SettingError(tuple(path), f"too few items in {given!r}")
    wanted = dict.fromkeys(
        problem["msg"].removeprefix("Input should be ").split(", unable")[0]
        for problem in error.errors()
        if problem["loc"][: len(path)] == tuple(path)
    )
    text = " or ".join(wanted).replace("a valid dictionary", "a mapping")
    text = text.replace("Input is not a valid path for <class 'pathlib.Path'>", "a path")
    prefix = "should be " if first["msg"].startswith("Input should be ") else ""
    return SettingError(tuple(path), f"{prefix}{text}, not {given!r:.80}")
