"""A plug-in's files in a temporary folder, with the modules that were imported from there."""

import multiprocessing.util
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from types import ModuleType

from corruptbench.plugins.footprint import LIBRARIES

FOLDER_PREFIX = "corruptbench-plugin-"

# The import path and the working folder are global, and a Dask worker may have several threads.
IMPORT_LOCK = threading.RLock()


class PrivateCopy:
    """Its modules are in `sys.modules` only while it is entered, so two copies may share a name."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._folder = tempfile.mkdtemp(prefix=FOLDER_PREFIX)
        # Unlike `atexit`, this also runs in a Dask worker, and not in a plug-in's forked child.
        self.remove = multiprocessing.util.Finalize(
            self, shutil.rmtree, (self._folder, True), exitpriority=0
        )
        for relative, content in files.items():
            path = Path(self._folder, relative)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        code = {name for name in files if name.endswith(".py")}
        self._packages = {Path(name).parts[0].removesuffix(".py") for name in code}
        # The working folder stays the user's, unless a relative path would miss a data file.
        self._changes_folder = not all(_holds(Path(n), files[n]) for n in files.keys() - code)
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def entered(self) -> Iterator[None]:
        with IMPORT_LOCK:
            if self._folder in sys.path:  # entered already
                yield
                return
            namesakes = self._take_modules()
            sys.modules.update(self._modules)
            sys.path.insert(0, self._folder)
            try:
                with chdir(self._folder) if self._changes_folder else nullcontext():
                    yield
            finally:
                sys.path[:] = [entry for entry in sys.path if entry != self._folder]
                self._modules = self._take_modules()
                sys.modules.update(namesakes)

    def _take_modules(self) -> dict[str, ModuleType]:
        """Take out the modules with our names, but no library: `random` must stay Python's."""
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._packages]
        return {name: sys.modules.pop(name) for name in names if not _is_library(sys.modules[name])}


def _is_library(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return file.startswith(LIBRARIES) if file else not hasattr(module, "__path__")


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
