"""What a table was made from and on. It holds no absolute path and no host name."""

import dataclasses
import os
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from corruptbench.config.kinds import NOT_IN_CONFIGS
from corruptbench.corruptions import kind_of
from corruptbench.fingerprint import installation, library_versions
from corruptbench.plugin import Plugin
from corruptbench.report.results import Results
from corruptbench.settings import settings_of


def provenance(results: Results, stage_seconds: Mapping[str, float]) -> dict[str, Any]:
    config, data = results.config, results.data
    methods = {
        column.label: {
            "kind": column.kind,
            **_plain(getattr(column.method, "estimator", column.method)),
        }
        | ({"augment": _plain(column.augment)} if column.augment else {})
        for column in config.columns
    }
    for settings in methods.values():
        if ":" not in settings["kind"]:  # a plug-in may have settings of these names
            for name in NOT_IN_CONFIGS:
                settings.pop(name, None)
    return {
        "config": {
            "name": config.name,
            "title": config.title,
            "seed": config.seed,
            "repeats": config.repeats,
            "dataset": {"kind": config.dataset_kind, **_plain(config.dataset)},
            "corruptions": {row.label: _plain(row.source) for row in config.rows},
            "methods": methods,
            "published": _plain(config.published),
            "baseline": config.baseline,
            "claims": _plain(config.claims),
            "notes": config.notes,
            "illustration": _plain(config.illustration),
        },
        "data": {
            "training_images": len(data.train or ()),
            "test_images": len(data.test),
            "shape": data.test.shape[:2],
            "classes": len(data.test.classes),
            "sha256": dict(data.checksums),
        },
        "versions": {
            "corruptbench": version("corruptbench"),
            "code": installation()["corruptbench"],
            "python": platform.python_version(),
            **library_versions(),
        },
        "machine": {
            "system": platform.system(),
            "architecture": platform.machine(),
            "cores": os.cpu_count(),
        },
        "stage_seconds": {stage: round(seconds, 1) for stage, seconds in stage_seconds.items()},
    }


def _plain(value: Any) -> Any:
    if isinstance(plugin := getattr(value, "plugin", None), Plugin):
        code = plugin.digest[:12]
        return {"kind": plugin.target, **_plain(plugin.settings), "code": code}
    if dataclasses.is_dataclass(value):
        kind = kind_of(value)
        return ({"kind": kind} if kind else {}) | _plain(settings_of(value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        return Path(value).name
    return value
