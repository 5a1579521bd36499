"""A user's class or function, named `module:name`, with the files that a worker needs to run it."""

import ast
import hashlib
import importlib.util
import inspect
import json
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from corruptbench.errors import unknown
from corruptbench.io.atomic import file_digest
from corruptbench.keys.fingerprint import is_one_off, one_off_key
from corruptbench.plugins.footprint import WEIGHTS, Footprint, imported_names
from corruptbench.plugins.private_copy import IMPORT_LOCK, PrivateCopy
from corruptbench.plugins.reads import watched
from corruptbench.settings import SettingError

FAR_OUTSIDE = 30  # of a plug-in's pixels: further than noise reaches, but short of a white of 255

_UNSEEN_WEIGHTS = (
    "its weights could change unseen; to cache it, give `weights`, or list the files that it reads "
    "under `depends`, or write `depends: []` for none"
)
_COPIES: dict[str, PrivateCopy] = {}  # by digest, until the process ends

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plugin:
    target: str
    settings: dict[str, Any]
    # The code enters cache keys by its digest, and no seed.
    digest: str = field(metadata={"seeds": False}, repr=False)
    # All else that its results depend on, or a one-off key where that cannot be told.
    inputs: str = field(metadata={"seeds": False}, repr=False)
    covered: list[str] = field(metadata={"seeds": False}, repr=False, compare=False)
    files: dict[str, bytes] = field(metadata={"seeds": False}, repr=False, compare=False)
    attributes: dict[str, Any] = field(metadata={"seeds": False}, repr=False, compare=False)

    rng_name = "Plugin"

    @classmethod
    def find(
        cls,
        target: str,
        settings: dict[str, Any],
        folder: Path,
        depends: Sequence[str] | None,
        loads_weights: bool = False,
    ) -> Self:
        """Gather the plug-in's files from `folder`, and check its name and its settings.

        `depends` is None if the config does not say which files it reads.
        """
        module, _, name = target.partition(":")
        if not all(step.isidentifier() for step in [*module.split("."), name]):
            raise SettingError(("kind",), f"{target!r} is not of the form module:Class")
        if module.endswith(".py") and (folder / module).is_file():
            raise SettingError(("kind",), f"name the module without .py: {module[:-3]}:{name}")
        files = _gather(folder, module, depends or ())
        is_local = bool(_local_files(folder, module))
        if not is_local and importlib.util.find_spec(module.partition(".")[0]) is None:
            raise SettingError(
                ("kind",), f"{module} is not installed, and no {folder / module}.py exists"
            )
        # The driver's copy goes at once, so that not even a kill leaves it behind.
        copy = PrivateCopy(files)
        try:
            with copy.entered(), redirect_stdout(sys.stderr):
                attributes = _inspect(module, name, settings)
                found = Footprint.of(module)
        finally:
            copy.remove()
        # An installed class may be given a file by name, and open it where we cannot see.
        names = [v for v in settings.values() if isinstance(v, str) and v.endswith(WEIGHTS)]
        covered = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        digest = _digest(covered, found.code)
        covered |= {name: file_digest(Path(name)) for name in names if Path(name).is_file()}
        inputs = _digest(found.installed, sorted(covered.values()))
        if (
            cause := _UNSEEN_WEIGHTS
            if loads_weights and depends is None
            else found.unkeyed(depends)
        ):
            log.warning("%s is computed anew on every run, since %s", target, cause)
            inputs = one_off_key()
        return cls(target, settings, digest, inputs, [*covered.values()], files, attributes)

    @property
    def shown_digest(self) -> str:
        return f"sha256:{self.digest[:16]}"  # bare, it would pass for a commit

    def attribute(self, name: str, default: Any = None) -> Any:
        """A class attribute, without an import. A method is True; a broken plug-in has none."""
        return self.attributes.get(name, default)

    @contextmanager
    def imported(self) -> Iterator[Any]:
        """The target, the same object each time. Call, pickle and unpickle it inside the block."""
        module, _, name = self.target.partition(":")
        name_in_keys = f"{self.target} {self.settings} {self.digest} {self.inputs}"
        with (
            self._copy().entered() if self.files else nullcontext(),
            nullcontext() if is_one_off(self.inputs) else watched(name_in_keys, self.covered),
            redirect_stdout(sys.stderr),  # stdout is for results
        ):
            yield getattr(importlib.import_module(module), name)

    def _copy(self) -> PrivateCopy:
        with IMPORT_LOCK:
            if self.digest not in _COPIES:
                _COPIES[self.digest] = PrivateCopy(self.files)
            return _COPIES[self.digest]


def _inspect(module_name: str, name: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Check that the target exists and takes these settings, and give its plain attributes."""
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit):
        return {}  # the plug-in's own fault: it fails its cells, and the other cells go on
    if not hasattr(module, name):
        found = [key for key, value in vars(module).items() if callable(value)]
        raise SettingError(("kind",), unknown("class or function", name, found))
    target = getattr(module, name)
    if not callable(target):
        raise SettingError(("kind",), f"{module_name}:{name} is not a class or a function")
    parameters = inspect.signature(target).parameters
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in settings:
            if key not in parameters:
                raise SettingError((key,), unknown("key", key, parameters))
    return {
        key: True if callable(value) else value
        for key, value in inspect.getmembers_static(target)
        if not key.startswith("_") and (callable(value) or type(value) in (bool, int, float, str))
    }


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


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
            with suppress(SyntaxError, ValueError):  # reported when the plug-in's cells fail
                code = ast.parse(files[name] if path.suffix == ".py" else "")
                for imported in imported_names(code):
                    pending += _local_files(folder, imported)
    return files


def _local_files(folder: Path, module: str) -> list[Path]:
    """The module's file beside the config; if it is part of a package, the whole package."""
    top = folder / module.partition(".")[0]
    if top.name != "corruptbench" and (top / "__init__.py").is_file():
        return sorted(top.rglob("*.py"))
    file = folder.joinpath(*module.split(".")).with_suffix(".py")
    return [file] if file.is_file() else []
