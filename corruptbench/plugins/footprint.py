"""What a plug-in's results depend on, found by reading its code."""

import ast
import hashlib
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from pathlib import Path

from corruptbench.keys.installation import package_digest

LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())

# Calls that run code which no import names, and those that open a file in a compiled library,
# where `plugins.reads` cannot see it.
_RUNS = re.compile(r"(.*\.)?(exec(_module)?|__import__|(import|run)_(module|path)|CDLL|hub\.load)")
_READS = re.compile(
    r"(.*\.)?(imread|load_(file|model)|safe_open|File|InferenceSession|(jit|export)\.load|readNet.*)"
)
WEIGHTS = (".safetensors", ".h5", ".hdf5", ".onnx", ".pt", ".pt2", ".pth")


@dataclass
class Footprint:
    code: dict[str, str] = field(default_factory=dict)  # a digest of each of the user's modules
    installed: dict[str, int] = field(default_factory=dict)  # when each library was written
    _strings: set[str] = field(default_factory=set)
    _reads: str = ""
    _runs: str = ""
    _missing: str = ""
    _changes_path: bool = False

    @classmethod
    def of(cls, module: str) -> "Footprint":
        """Call it after the import, which may have changed `sys.path`."""
        invalidate_caches()
        found, pending, seen = cls(), [module], set()
        while pending:
            if (name := pending.pop()) and name not in seen:
                seen.add(name)
                pending += [name.rpartition(".")[0], *found._add(name)]
        return found

    def unkeyed(self, listed: Sequence[str] | None) -> str:
        """Why no key can cover the plug-in, with these files under `depends`; or nothing."""
        if self._missing and self._changes_path:
            return f"it imports {self._missing} from a path that it sets as it runs"
        if self._runs:
            return f"it runs code through `{self._runs}`"
        named = {Path(text).name for text in self._strings if text.endswith(WEIGHTS)}
        is_covered = listed is not None and all(any(f.endswith(n) for f in listed) for n in named)
        if self._reads and not is_covered:
            return f"it calls `{self._reads}`; to cache it, list what that reads under `depends`"
        return ""

    def _add(self, name: str) -> list[str]:
        """Count one module, and give those that it imports."""
        if name.partition(".")[0] == "corruptbench":
            self.code["corruptbench"] = package_digest()
        elif (spec := _find(name)) is None:
            self._missing = self._missing or ("" if "." in name else name)
        elif spec.origin and (file := Path(spec.origin)).is_file():
            if spec.origin.startswith(LIBRARIES):  # any install writes its files anew
                self.installed[name] = file.stat().st_mtime_ns
                return []
            source = file.read_bytes()
            self.code[name] = hashlib.sha256(source).hexdigest()
            with suppress(SyntaxError, ValueError, ImportError):  # its cells will say so
                self._scan(tree := ast.parse(source))
                return list(imported_names(tree, spec.parent))
        return []

    def _scan(self, module: ast.Module) -> None:
        script = "__name__ == '__main__'"
        module.body = [
            s for s in module.body if not (isinstance(s, ast.If) and ast.unparse(s.test) == script)
        ]
        for node in ast.walk(module):
            match node:
                case ast.Constant(value=str(text)):
                    self._strings.add(text)
                case ast.Attribute(value=ast.Name(id="sys"), attr="path"):
                    self._changes_path = True
                case ast.Call(func=function):
                    called = ast.unparse(function)
                    self._changes_path |= called.endswith("addsitedir")
                    self._runs = called if _RUNS.fullmatch(called) else self._runs
                    self._reads = called if _READS.fullmatch(called) else self._reads


def imported_names(module: ast.Module, package: str | None = None) -> Iterator[str]:
    """Every dotted name that an import could mean as a module. Relative ones need `package`."""
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _find(name: str) -> ModuleSpec | None:
    """As a worker would find it: whatever this process has imported, and importing nothing."""
    folders = None
    if parent := name.rpartition(".")[0]:
        package = _find(parent)
        if package is None or not (folders := package.submodule_search_locations):
            return None
    try:
        specs = (finder.find_spec(name, folders) for finder in sys.meta_path)
        return next(filter(None, specs), None)
    except KeyError:  # a folder with no __init__.py looks its parent up in `sys.modules`
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [f"{f}/{name.rpartition('.')[2]}" for f in folders or ()]
        return spec
