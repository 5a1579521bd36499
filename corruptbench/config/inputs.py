"""The files and folders that a config names, which no output may replace."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corruptbench.config.document import Text
from corruptbench.config.schema import Config
from corruptbench.io.home import cache_home


def inputs_of(config: Config) -> set[Path]:
    """Found in the config's text, so that a plug-in's own settings count too.

    Columns that are left out do not count: one of them may read the model that another saves.
    """
    specs = config.tree.get("methods") or {}
    columns = {column.label: specs.get(column.label) for column in config.columns}
    texts = _texts([config.tree | {"methods": None}, columns])
    named = {path for text in texts for path in _named_by(text)}
    existing = [path for path in named if os.path.exists(path)]  # noqa: PTH110 (it never raises)
    companions = (other for path in existing for other in _companions(path))
    return {config.path, cache_home() / "downloads", *existing, *companions}


def _texts(tree: Any) -> Iterator[Text]:
    if isinstance(tree, Text):
        yield tree
    elif isinstance(tree, dict):
        yield from _texts([value for key, value in tree.items() if key not in ("name", "title")])
    elif isinstance(tree, list):
        yield from (text for item in tree for text in _texts(item))


def _named_by(text: Text) -> Iterator[Path]:
    if config_name := Path(text.place.rpartition(":")[0]).name:
        yield text.folder / config_name  # which may be one that is extended
    if text:
        yield text.folder / os.path.expanduser(text)  # noqa: PTH111 (it never raises)
    module, _, name = text.partition(":")
    if name.isidentifier() and (package := module.partition(".")[0]).isidentifier():
        yield text.folder / package
        yield from text.folder.glob("*.py")


def _companions(path: Path) -> Iterator[Path]:
    """What is read along with it: an export's arrays, IDX labels, ONNX's external data."""
    if path.is_dir():
        yield from (path / "arrays.npz", path / "labels.csv")
    elif "images" in path.name and "idx" in path.name:
        yield from path.parent.glob(f"{glob.escape(path.name.partition('images')[0])}labels?idx*")
    elif path.suffix == ".onnx":
        yield from path.parent.glob(f"{glob.escape(path.name)}?data")
