"""What a table was made from and on. It holds no absolute path, host name or file's content."""

import dataclasses
import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from corruptbench.config.kinds import NOT_IN_CONFIGS
from corruptbench.config.published import Gap
from corruptbench.config.schema import Column, Row
from corruptbench.corruptions import kind_of
from corruptbench.io.atomic import file_digest
from corruptbench.keys.installation import LIBRARIES, PACKAGE, package_digest, versions
from corruptbench.keys.origin import commit_of
from corruptbench.plugins.plugin import Plugin
from corruptbench.repairs.base import RepairKind
from corruptbench.report.privacy import without_folders
from corruptbench.report.results import Results


def provenance(
    results: Results, stage_seconds: Mapping[str, float], arguments: Sequence[str] = ()
) -> dict[str, Any]:
    """`arguments` are those of the command; a table that was made from Python has none."""
    config, data = results.config, results.data
    names = config.illustration.names
    command = shlex.join(["corruptbench", "run", *map(_argument, arguments)])
    return {
        "command": command if arguments else None,
        "config": {
            "name": config.name,
            "title": config.title,
            "seed": config.seed,
            "repeats": config.repeats,
            "seeds": config.seeds,
            "budget": config.budget or "all",
            "breaks_below": config.breaks_below,
            "dataset": {"kind": config.dataset_kind, **_plain(config.dataset, names)},
            "corruptions": {row.label: _row(row, names) for row in config.rows},
            "methods": {column.label: _column(column, results) for column in config.columns},
            "published": _plain(config.published),
            "baseline": config.baseline,
            "claims": _plain(config.claims),
            "notes": config.notes,
            "illustration": _plain(config.illustration),
        },
        "chosen_in_training": {label: list(chosen) for label, chosen in results.chosen.items()},
        "data": {
            "training_images": len(data.train or ()),
            "test_images": len(data.test),
            "shape": data.test.shape[:2],
            "channels": data.test.shape[2],
            "classes": len(data.test.classes),
            "sha256": {without_folders(name): digest for name, digest in data.checksums.items()},
            "stored_rows": {
                row.label: len(results.rows[row.label].clean)
                for row in config.rows
                if row.is_stored
            },
            "regenerated_rows": [row.label for row in config.rows if row.is_regenerated],
        },
        "versions": {
            "corruptbench": version("corruptbench"),
            **({"commit": commit} if (commit := commit_of(PACKAGE)) else {}),
            "code": f"sha256:{package_digest()[:16]}",
            "python": platform.python_version(),
            **versions(*LIBRARIES),
        },
        "machine": {
            "system": platform.system(),
            "architecture": platform.machine(),
            "cores": os.cpu_count(),
        },
        "stage_seconds": {stage: round(seconds, 1) for stage, seconds in stage_seconds.items()},
    }


def _argument(word: str) -> str:
    """A path that is all of a word, or all of a `--set` value, may hold spaces."""
    key, equals, value = ("", "", word) if Path(word).is_absolute() else word.partition("=")
    return key + equals + _plain(value)


def _row(row: Row, names: bool) -> dict[str, Any]:
    settings = _plain(row.source, names)
    if row.is_stored:
        settings = {"kind": "stored", **settings} if row.kinds else {"kind": "none"}
    if row.suite:
        settings["suite"] = row.suite
    return settings | ({"family": row.family} if row.names_family else {})


def _column(column: Column, results: Results) -> dict[str, Any]:
    """Its settings, with what training and the workers chose in place of `auto`."""
    chosen = results.chosen.get(column.label, {})
    method = column.method.settings
    settings = {"kind": column.kind, **_plain(method), **_plain(chosen)}
    runs = [run for row in results.rows for run in results.runs(row, column.label)]
    if devices := sorted({name.decode() for run in runs for name in run.devices.tolist()}):
        settings["device"] = " and ".join(devices)
    if ":" not in column.kind:  # a plug-in may have settings of these names
        for name in NOT_IN_CONFIGS:
            settings.pop(name, None)
    if isinstance(path := getattr(method, "path", None), Path) and path.is_file():
        settings["sha256"] = file_digest(path)
    elif column.method.remote_files:
        settings["sha256"] = column.method.remote_files[0].sha256
    if isinstance(weights := getattr(method, "weights", None), Path):
        settings["weights_sha256"] = file_digest(weights)
    if taken := results.inputs.get(column.label):
        shape = taken.shape_after(results.data.test.shape)
        settings["input"] = {"shape": list(shape), "steps": taken.in_words()}
        if column.adapt and column.stream:
            settings["adapt"] = _plain(column.adapt.described())
            settings["stream"] = _plain(column.stream.for_size(*shape[:2]))
    if column.repair is not None:
        settings["repair"] = _repair(column.repair)
    augment = column.augment_rule or _plain(column.augment)
    return settings | ({"augment": augment} if augment else {})


def _repair(repair: RepairKind) -> dict[str, Any]:
    settings: dict[str, Any] = _plain(repair.described())
    if path := repair.path:
        settings |= {"path": path.name, "sha256": file_digest(path)}
    return settings


def _plain(value: Any, names: bool = True) -> Any:
    """As JSON can hold it. Without `names`, a path does not keep even its last part."""
    if isinstance(value, Path) and not names:
        return "(not shown)"
    if isinstance(plugin := getattr(value, "plugin", value), Plugin):
        return {"kind": plugin.target, **_plain(plugin.settings), "code": plugin.shown_digest}
    if isinstance(value, Gap):
        return {key: item for key, item in vars(value).items() if item is not None}
    if dataclasses.is_dataclass(value):
        # A field that `repr` leaves out holds a file's content, or a live object.
        shown = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.repr}
        return ({"kind": kind} if (kind := kind_of(value)) else {}) | _plain(shown, names)
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item, names) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item, names) for item in value]
    if isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        return Path(value).name
    if isinstance(value, np.generic):
        return value.item()
    return without_folders(value) if isinstance(value, str) else value
