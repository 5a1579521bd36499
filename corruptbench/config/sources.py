"""Where a config's tree comes from: its file, the one it extends, and `--set`."""

import re
from pathlib import Path
from typing import Any

from corruptbench.config.document import Text, parse, read_document, text
from corruptbench.errors import InputError, unknown

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the configs inside the package; a checkout holds them beside it.
_BUNDLED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
_LONGEST_CHAIN = 16
_LABELLED = ("corruptions", "methods")
# An inherited column set to null. Its label stays, since published figures may name it.
LEFT_OUT = object()


def bundled_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUNDLED.glob("*.yaml"), key=lambda p: p.stem)}


def locate(name: str, folder: Path = Path(), extender: Path | None = None) -> Path:
    """A file, or else a bundled config. A user's `usps.yaml` may extend the bundled `usps`."""
    path, bundled = folder / Path(name).expanduser(), bundled_configs()
    if path.is_file() and path != extender:
        return path
    if name in bundled:
        return bundled[name]
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a config; `corruptbench init` writes one for it")
    if Path(name).suffix or len(Path(name).parts) > 1:
        raise InputError(f"{path}: no such config file")
    raise InputError(unknown("config", name, bundled))


def read_tree(path: Path, depth: int = 0) -> dict[str, Any]:
    """The file's tree, laid over that of the config it extends."""
    shown_as = path.name if path.parent == _BUNDLED else str(path)
    return extend(read_document(path, shown_as), path, depth)


def extend(tree: dict[str, Any], path: Path, depth: int = 0) -> dict[str, Any]:
    if (parent := tree.pop("extends", None)) is None:
        return tree
    if not isinstance(parent, Text):
        raise InputError(f"{path}: extends: should be one config's name or path")
    if depth == _LONGEST_CHAIN:
        raise InputError(f"{parent.place}: the configs extend each other in a circle")
    try:
        parent_path = locate(parent, path.parent, extender=path)
    except InputError as error:
        raise InputError(f"{parent.place}: extends: {error}") from None
    base = read_tree(parent_path, depth + 1)
    # What was published, claimed or noted is about the other config's data.
    about_data = ("title", "published", "claims", "notes", "illustration")
    shown = base.get("illustration")
    for key in ("name", *(about_data if "dataset" in tree else ())):
        base.pop(key, None)
    if isinstance(shown, dict) and shown.get("images") == "0":  # other data is no less private
        own = tree.get("illustration") or base.get("illustration") or {}
        tree["illustration"] = {"images": shown["images"]} | own if isinstance(own, dict) else own
    for key in _LABELLED:
        if isinstance(base.get(key), dict) and isinstance(tree.get(key), dict):
            tree[key] = base[key] | tree[key]
            for label in base[key] if key == "methods" else ():
                if tree[key][label] is None:
                    tree[key][label] = LEFT_OUT
    return base | tree


def apply_override(tree: dict[str, Any], override: str) -> None:
    """Apply one `key.path=value`. Existing keys are matched whole, so `T=0.3` can be one."""
    place, rest, node = f"--set {override}", override, tree
    while True:
        key = _next_key(node, rest)
        if not key or key == rest:
            raise InputError(f"{place}: expected key.path=value")
        separator, rest = rest[len(key)], rest[len(key) + 1 :]
        key = text(key, place, Path())
        is_new_label = key not in node and any(node is tree.get(name) for name in _LABELLED)
        if is_new_label and re.match(r"[^{]*=", rest) and not rest.startswith("kind="):
            typed = f"{key}{separator}{rest}".rpartition("=")[0].rpartition(".")[0]
            raise InputError(f"{place}: {unknown('label', typed, node)}")
        if separator == "=":
            value = parse(rest, place, Path())
            drops_column = value is None and node is tree.get("methods") and key in node
            node[key] = LEFT_OUT if drops_column else value
            return
        child = node.get(key)
        if isinstance(child, list):
            raise InputError(f"{place}: {key} is a list; set it whole")
        if not isinstance(child, dict):
            node[key] = {} if child is None else {"kind": child}
        node = node[key]


def _next_key(node: dict[str, Any], rest: str) -> str:
    existing = [key for key in node if rest.startswith((f"{key}.", f"{key}="))]
    if existing:
        return max(existing, key=len)
    label = rest.partition("={")[0]
    if label != rest and "=" in label:  # a new row, such as T=0.6={kind: impulse, rate: 0.6}
        return label
    return rest.partition("=")[0].partition(".")[0]
