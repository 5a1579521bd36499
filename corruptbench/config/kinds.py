"""From `{kind: ..., setting: ...}` to the data set, corruption or method that it describes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corruptbench.columns.plugin import PluginClassifier
from corruptbench.config.document import Text, typed, untyped
from corruptbench.config.schema import Column, Row
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.corruptions.base import Clean, Compose, Corruption
from corruptbench.corruptions.plugin import PluginCorruption
from corruptbench.datasets import DATASETS
from corruptbench.datasets.base import Source
from corruptbench.methods import METHODS
from corruptbench.plugin import Plugin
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
    kind, settings = _split(spec)
    return str(kind), _built_in(DATASETS, kind, settings)


def build_row(label: str, spec: Any) -> Row:
    return Row(str(label), *_corruption(spec))


def build_column(label: str, spec: Any) -> Column:
    kind, settings = _split(spec)
    augment = settings.pop("augment", None)
    with under("augment"):
        copies = tuple(corruption for corruption, _ in _corruptions(augment))
    if ":" in kind:
        return Column(str(label), str(kind), PluginClassifier(_plugin(kind, settings)), copies)
    for name in NOT_IN_CONFIGS:
        if name in settings:
            raise SettingError((name,), "comes from the data set and the seed, not from a method")
    return Column(str(label), str(kind), _built_in(METHODS, kind, settings), copies)


def _corruption(spec: Any) -> tuple[Corruption, tuple[str, ...]]:
    kind, settings = _split(spec)
    if ":" in kind:
        return PluginCorruption(_plugin(kind, settings)), (str(kind),)
    corruption = _built_in(CORRUPTIONS, kind, settings)
    if not isinstance(corruption, Compose):
        return corruption, () if isinstance(corruption, Clean) else (str(kind),)
    with under("steps"):
        steps = _corruptions(settings.get("steps"))
    names = tuple(name for _, kinds in steps for name in kinds)
    return Compose(tuple(step for step, _ in steps)), names


def _corruptions(specs: Any) -> list[tuple[Corruption, tuple[str, ...]]]:
    if not isinstance(specs, list):
        return [] if specs is None else [_corruption(specs)]
    built = []
    for index, spec in enumerate(specs):
        with under(index):
            built.append(_corruption(spec))
    return built


def _split(spec: Any) -> tuple[Text, dict[str, Any]]:
    settings = dict(spec) if isinstance(spec, dict) else {"kind": spec}
    kind = settings.pop("kind", None)
    if not isinstance(kind, Text):
        raise SettingError((), "expected a kind, as in {kind: NAME, setting: VALUE}")
    return kind, settings


def _built_in(registry: Mapping[str, str], kind: Text, settings: dict[str, Any]) -> Any:
    kind_class = load_kind(registry, kind)
    values = validate(kind_class, untyped(settings))
    for name, value in values.items():
        if isinstance(value, Path):
            values[name] = settings[name].folder / value.expanduser()
    return kind_class(**values)


def _plugin(kind: Text, settings: dict[str, Any]) -> Plugin:
    depends = settings.pop("depends", None) or []
    names = depends if isinstance(depends, list) else [depends]
    if not all(isinstance(name, Text) for name in names):
        raise SettingError(("depends",), "should be a list of file names")
    return Plugin.find(str(kind), typed(settings), kind.folder, names)
