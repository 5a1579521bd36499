"""A user's class, named `module:Class`, with the files that a worker needs in order to run it."""

import importlib.util
import inspect
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any, Self

from corruptbench.errors import unknown
from corruptbench.fingerprint import imported_names
from corruptbench.settings import SettingError

_IMPORTING = threading.RLock()  # sys.path is global, and a Dask worker may have several threads


@dataclass(frozen=True)
class Plugin:
    target: str
    settings: dict[str, Any]
    # The code enters cache keys, but not random streams.
    files: dict[str, bytes] = field(metadata={"seeds": False}, repr=False)
    installed_code: str = field(metadata={"seeds": False}, repr=False)

    stream_name = "Plugin"

    @classmethod
    def find(
        cls, target: str, settings: dict[str, Any], folder: Path, depends: Sequence[str]
    ) -> Self:
        """Gather the plug-in's files from `folder`, and check its name and its settings."""
        module, _, name = target.partition(":")
        if not all(step.isidentifier() for step in [*module.split("."), name]):
            raise SettingError(("kind",), f"{target!r} is not of the form module:Class")
        files = _gather(folder, module, depends)
        is_local = bool(_local_files(folder, module))
        if not is_local and importlib.util.find_spec(module.partition(".")[0]) is None:
            raise SettingError(
                ("kind",), f"{module} is not installed, and no {folder / module}.py exists"
            )
        with redirect_stdout(sys.stderr):  # importing runs the module, and stdout is for results
            plugin = cls(target, settings, files, "" if is_local else _installed_code(module))
            plugin._check()
        return plugin

    @contextmanager
    def imported(self) -> Iterator[Any]:
        """The class, imported from a private copy of `files`."""
        module, _, name = self.target.partition(":")
        with self._on_path():
            yield getattr(importlib.import_module(module), name)

    @contextmanager
    def _on_path(self) -> Iterator[None]:
        with _IMPORTING, tempfile.TemporaryDirectory(prefix="corruptbench-") as folder:
            for relative, content in self.files.items():
                copy = Path(folder, relative)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
            own = {Path(relative).parts[0].removesuffix(".py") for relative in self.files}
            before = set(sys.modules)
            sys.path.insert(0, folder)
            try:
                yield
            finally:
                sys.path.remove(folder)
                for loaded in set(sys.modules) - before:
                    if loaded.partition(".")[0] in own:
                        del sys.modules[loaded]

    def _check(self) -> None:
        module_name, _, name = self.target.partition(":")
        with self._on_path():
            try:
                module = importlib.import_module(module_name)
            except (Exception, SystemExit):
                return  # the plug-in's own fault: it fails its cells, and the other cells go on
            if not hasattr(module, name):
                classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
                raise SettingError(("kind",), unknown("class", name, classes))
            if not callable(getattr(module, name)):
                raise SettingError(("kind",), f"{self.target} is not a class")
            parameters = inspect.signature(getattr(module, name)).parameters
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
            for key in self.settings:
                if key not in parameters:
                    raise SettingError((key,), unknown("key", key, parameters))


def _gather(folder: Path, module: str, depends: Sequence[str]) -> dict[str, bytes]:
    """The module's file, those under `depends`, and the neighbours that any of them imports."""
    pending = _local_files(folder, module)
    for index, relative in enumerate(depends):
        if Path(relative).is_absolute() or ".." in Path(relative).parts:
            raise SettingError(("depends", index), f"{relative} is outside the config's folder")
        if not (folder / relative).is_file():
            raise SettingError(("depends", index), f"{folder / relative}: no such file")
        pending.append(folder / relative)
    files: dict[str, bytes] = {}
    while pending:
        path = pending.pop()
        name = path.relative_to(folder).as_posix()
        if name not in files:
            files[name] = path.read_bytes()
            with suppress(SyntaxError):  # reported when the plug-in's cells fail
                for imported in imported_names(files[name]) if path.suffix == ".py" else ():
                    pending += _local_files(folder, imported)
    return files


def _local_files(folder: Path, module: str) -> list[Path]:
    """The module's file beside the config; if it is part of a package, the whole package."""
    top = folder / module.partition(".")[0]
    if top.name != __package__ and (top / "__init__.py").is_file():
        return sorted(top.rglob("*.py"))
    file = folder.joinpath(*module.split(".")).with_suffix(".py")
    return [file] if file.is_file() else []


def _installed_code(module: str) -> str:
    """The version of an installed module's distribution, and its source, which may be editable."""
    top = module.partition(".")[0]
    versions = [version(name) for name in packages_distributions().get(top, [])]
    source = ""
    with suppress(Exception):  # it may not import, or may have no source
        source = inspect.getsource(importlib.import_module(module))
    return "\n".join([*versions, source])
