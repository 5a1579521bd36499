"""From `{kind: ..., setting: ...}` to the object that it describes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corruptbench.config.document import Text, typed, untyped
from corruptbench.datasets import DATASETS
from corruptbench.datasets.base import Source
from corruptbench.plugins.plugin import Plugin
from corruptbench.settings import SettingError, load_kind, validate

# The pipeline gives these to every method.
NOT_IN_CONFIGS = ("image_shape", "random_state")


@contextmanager
def under(*path: str | int) -> Iterator[None]:
    """Report the block's bad settings as lying under `path`."""
    try:
        yield
    except SettingError as error:
        raise SettingError((*path, *error.path), error.cause) from None


def build_dataset(spec: Any) -> tuple[str, Source]:
    kind, settings = split_kind(spec)
    return str(kind), built_in(DATASETS, kind, settings)


def split_kind(spec: Any) -> tuple[Text, dict[str, Any]]:
    settings = dict(spec) if isinstance(spec, dict) else {"kind": spec}
    kind = settings.pop("kind", None)
    if not isinstance(kind, Text):
        raise SettingError((), "expected a kind, as in {kind: NAME, setting: VALUE}")
    return kind, settings


def built_in(registry: Mapping[str, str], kind: str, settings: dict[str, Any]) -> Any:
    return build_settings(load_kind(registry, kind), settings)


def build_settings(kind: type, settings: dict[str, Any]) -> Any:
    """An instance of the dataclass, with its paths taken from the config that names them."""
    values = validate(kind, untyped(settings))
    for name, value in values.items():
        if isinstance(value, Path):
            values[name] = settings[name].folder / value.expanduser()
    return kind(**values)


def find_plugin(target: Text, settings: dict[str, Any], loads_weights: bool = False) -> Plugin:
    settings = dict(settings)
    depends = settings.pop("depends", None)
    names = depends if isinstance(depends, list | None) else [depends]
    if not all(isinstance(name, Text) for name in names or ()):
        raise SettingError(("depends",), "should be a list of file names")
    folder, _, name = target.rpartition("/")  # as in ../models/mine:build
    return Plugin.find(name, typed(settings), target.folder / folder, names, loads_weights)
