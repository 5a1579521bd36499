"""YAML as a tree of dicts, lists and `Text`: nothing is converted, and all knows its place."""

import re
from pathlib import Path
from typing import Any

import yaml

from corruptbench.errors import InputError

MOST_BYTES = 1 << 20
MOST_DEPTH = 32
MOST_VALUES = 100_000  # counted with aliases expanded


class Text(str):
    """A scalar as typed. The setting's own type decides what it means, so `no` can be a label."""

    place: str
    folder: Path
    quoted: bool


def text(value: str, place: str, folder: Path, quoted: bool = False) -> Text:
    result = Text(value)
    result.place, result.folder, result.quoted = place, folder, quoted
    return result


def read_document(path: Path, shown_as: str) -> dict[str, Any]:
    with path.open("rb") as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(f"{shown_as}: a config may have {MOST_BYTES:,} bytes at most")
    tree = parse(content, shown_as, path.parent)
    if not isinstance(tree, dict):
        raise InputError(f"{shown_as}: expected the keys dataset, corruptions and methods")
    return tree


def parse(content: bytes | str, source: str, folder: Path) -> Any:
    try:
        root = yaml.compose(content, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(f"{source}{line}: not valid YAML: {cause}{_hint(error)}") from None
    except yaml.reader.ReaderError as error:
        cause = f"{error.reason} at byte {error.position}"
        advice = "save a config as UTF-8; for a data file, `corruptbench init` writes the config"
        raise InputError(f"{source}: not UTF-8 text ({cause}); {advice}") from None
    except RecursionError:
        raise InputError(f"{source}: nested more than {MOST_DEPTH} deep") from None
    converter = _Converter(source, folder, is_file=isinstance(content, bytes))
    return None if root is None else converter.convert(root, 0)


def _hint(error: yaml.MarkedYAMLError) -> str:
    """Name the causes that cannot be seen in an editor."""
    if "'\\t'" in str(error.problem):
        return " (indent with spaces, not tabs)"
    typed = (error.problem_mark.buffer if error.problem_mark else None) or ""
    if "\xa0" in typed:
        line = typed.count("\n", 0, typed.index("\xa0")) + 1
        return f" (line {line} has a no-break space, which YAML does not count as a space)"
    return ""


class _Converter:
    def __init__(self, source: str, folder: Path, is_file: bool) -> None:
        self.source, self.folder, self.is_file, self.values = source, folder, is_file, 0

    def convert(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        if depth > MOST_DEPTH:
            raise InputError(f"{self._place(node)}: nested more than {MOST_DEPTH} deep")
        if self.values > MOST_VALUES:
            raise InputError(f"{self._place(node)}: more than {MOST_VALUES:,} values")
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        return None if node.tag.endswith(":null") else self._text(node)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(f"{self._place(key_node)}: a key must be plain text")
            key, value = self._text(key_node), self.convert(value_node, depth + 1)
            if key in own:
                raise InputError(f"{key.place}: duplicate key {key!r}")
            if key_node.tag.endswith(":merge"):
                for other in value if isinstance(value, list) else [value]:
                    if not isinstance(other, dict):
                        raise InputError(f"{key.place}: << needs a mapping")
                    merged = other | merged
            else:
                own[key] = value
        return merged | own

    def _text(self, node: Any) -> Text:
        return text(node.value, self._place(node), self.folder, quoted=bool(node.style))

    def _place(self, node: yaml.Node) -> str:
        line = f":{node.start_mark.line + 1}"
        return self.source + line if self.is_file else self.source


def from_values(values: Any, place: str, folder: Path) -> Any:
    """Python's own values as a tree. Numbers stay numbers, and text is never taken for one."""
    if isinstance(values, dict):
        return {key: from_values(value, place, folder) for key, value in values.items()}
    if isinstance(values, list):
        return [from_values(item, place, folder) for item in values]
    return text(values, place, folder, quoted=True) if isinstance(values, str) else values


def untyped(tree: Any) -> Any:
    """The tree with ordinary strings, for settings whose types are declared."""
    return _map_scalars(tree, str)


def typed(tree: Any) -> Any:
    """The tree with YAML 1.2's numbers and booleans, for a plug-in's undeclared settings."""
    return {name: _typed_keys(value) for name, value in _map_scalars(tree, _guess).items()}


def _typed_keys(value: Any) -> Any:
    """Integer keys, as in scikit-learn's `class_weight: {0: 2}`."""
    if isinstance(value, list):
        return [_typed_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    numbered = all(re.fullmatch(r"-?\d+", key) for key in value)
    return {int(key) if numbered else key: _typed_keys(item) for key, item in value.items()}


def _map_scalars(tree: Any, convert: Any) -> Any:
    if isinstance(tree, dict):
        return {str(key): _map_scalars(value, convert) for key, value in tree.items()}
    if isinstance(tree, list):
        return [_map_scalars(item, convert) for item in tree]
    return convert(tree) if isinstance(tree, Text) else tree


def _guess(value: Text) -> Any:
    if not value.quoted:
        if value.lower() in ("true", "false"):
            return value.lower() == "true"
        if re.fullmatch(r"[-+]?\d+", value):
            return int(value)
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
            return float(value)
    return str(value)


def place_of(tree: Any, path: tuple[str | int, ...], otherwise: str) -> str:
    """The file and line of the deepest step of `path` that was written down."""
    place = otherwise
    for step in path:
        if isinstance(tree, dict) and step in tree:
            place = getattr(next(key for key in tree if key == step), "place", place)
        elif not (isinstance(tree, list) and isinstance(step, int)):
            break
        tree = tree[step]
        place = getattr(tree, "place", place)
    return place
