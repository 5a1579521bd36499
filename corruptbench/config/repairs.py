"""A method's `repair`: a kind with its settings, or a saved repairer."""

import re
from pathlib import Path
from typing import Any

from corruptbench.config.document import Text
from corruptbench.config.kinds import built_in, find_plugin
from corruptbench.errors import InputError, unknown
from corruptbench.repairs import REPAIRS
from corruptbench.repairs.base import RepairKind
from corruptbench.repairs.plugin import PluginRepair
from corruptbench.settings import SettingError

_FORMS = f"{', '.join(REPAIRS)}, a saved repairer's path, module:Class, or a mapping of settings"


def build_repair(spec: Any) -> RepairKind | None:
    if spec is None:
        return None
    if isinstance(spec, Text):
        is_kind = spec in REPAIRS or re.fullmatch(r"[\w.]+:\w+", spec)
        is_path = not is_kind and (Path(spec).suffix or _located(spec).is_file())
        spec = {"path" if is_path else "kind": spec}
    if not isinstance(spec, dict):
        raise SettingError((), f"should be {_FORMS}")
    settings = dict(spec)
    kind = settings.pop("kind", "blind")
    if isinstance(kind, Text) and ":" in kind:
        return PluginRepair(find_plugin(kind, settings))
    if not isinstance(kind, str) or kind not in REPAIRS:
        raise SettingError(
            (), f"{unknown('repair', str(kind), REPAIRS)} (or give a saved one's path)"
        )
    if kind == "blind" and "path" in settings:
        return _saved(settings.pop("path"), settings)
    return built_in(REPAIRS, kind, settings)


def _saved(path: Any, others: dict[str, Any]) -> RepairKind:
    from corruptbench.store.model_file import read_repair  # scikit-learn is slow to import

    if others:
        raise SettingError((next(iter(others)),), "a saved repairer is trained already")
    if not isinstance(path, Text):
        raise SettingError(("path",), "should be the name of a model file")
    try:
        return read_repair(_located(path))
    except OSError as error:
        raise SettingError((), f"{_located(path)}: {error.strerror}") from None
    except InputError as error:
        raise SettingError((), str(error)) from None


def _located(path: Text) -> Path:
    return path.folder / Path(path).expanduser()
