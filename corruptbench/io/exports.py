"""What each export held and since when, so that predictions made from an old one are refused.

The record lies in the export's folder, which may travel, and in the cache, which knows the exports
that lie far from their predictions.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corruptbench.io.atomic import write_whole
from corruptbench.io.home import cache_home

RECORD_NAME = ".corruptbench-rows.json"


class Exported(NamedTuple):
    folder: str
    label: str
    classes: list[str]  # which tell one project's row `clean` from another's
    recipe: str  # all that decides the row's pixels
    since: float | None  # when it replaced another recipe; None for the time of its record


def record_export(folder: Path, classes: list[str], recipes: Mapping[str, str]) -> None:
    """`recipes` has each exported row, by label. What the folder held before stays on record."""
    name = os.fspath(folder.resolve())
    copy = cache_home() / "exports" / f"{hashlib.sha256(os.fsencode(name)).hexdigest()}.json"
    history = list(_read(folder / RECORD_NAME)) or list(_read(copy))
    latest = {old.label: (old.classes, old.recipe) for old in history}
    history += [
        Exported(name, label, classes, recipe, None)
        for label, recipe in recipes.items()
        if latest.get(label) != (classes, recipe)
    ]
    for path in (folder / RECORD_NAME, copy):
        write_whole(path, json.dumps(history).encode())


def exports_behind(predictions: Path, classes: list[str]) -> list[Exported]:
    """The rows that the known exports of these classes held when the file was written."""
    near = predictions.resolve().parent
    records = [
        *cache_home().glob("exports/*.json"),
        *(path for folder in (near, near.parent) for path in folder.glob(f"*/{RECORD_NAME}")),
        *(folder / RECORD_NAME for folder in (near, near.parent)),
    ]
    written = predictions.stat().st_mtime
    held = {
        (row.folder, row.label): row
        for record in records
        for row in _read(record)
        if row.classes == classes and (row.since or 0) <= written
    }
    return list(held.values())


def _read(record: Path) -> Iterator[Exported]:
    with suppress(OSError, ValueError, TypeError):
        for row in (Exported(*fields) for fields in json.loads(record.read_bytes())):
            # The disk's clock, which also dates the predictions.
            yield row._replace(since=row.since or record.stat().st_mtime)
