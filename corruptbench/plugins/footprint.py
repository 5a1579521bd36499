"""What a plug-in's results depend on, found by reading its code."""

import ast
import hashlib
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from pathlib import Path

from corruptbench.io.atomic import file_digest
from corruptbench.keys.installation import package_digest

LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())

# The names of calls that read a file, and of those that run code which no import names.
_READS = re.compile(
    r"(?!load_state_dict)(.*_)?(load|read|imread|open).*|from_?(file|pretrained)|genfromtxt"
    r"|memmap|File|InferenceSession|ImageFolder|create_model|truetype|i?glob|listdir|iterdir"
)
_RUNS = re.compile(r"exec(_module)?|__import__|(import|load|run)_module|run_path|CDLL|LoadLibrary")
_DATA_FILE = re.compile(r".{1,250}\.(safetensors|pth?|pt2|ckpt|bin|onnx|np[yz]|pkl|joblib|h5|mat)")


@dataclass
class Footprint:
    code: dict[str, str] = field(default_factory=dict)  # a digest of each of the user's modules
    installed: dict[str, int] = field(default_factory=dict)  # when each library was written
    strings: set[str] = field(default_factory=set)
    reads: str = ""  # a call that reads a file
    hidden_code: str = ""  # how it runs code that cannot be found
    _missing: str = ""
    _changes_path: bool = False

    @classmethod
    def of(cls, *modules: str) -> "Footprint":
        """Call it after the import, which may have changed `sys.path`."""
        invalidate_caches()
        found, pending, seen = cls(), list(modules), set()
        while pending:
            if (name := pending.pop()) and name not in seen:
                seen.add(name)
                pending += [name.rpartition(".")[0], *found._add(name)]
        if found._missing and found._changes_path:
            found.hidden_code = f"it imports {found._missing} from a path that it sets as it runs"
        return found

    def named_files(self, *folders: Path) -> dict[str, str]:
        """The digest of each file of weights or arrays that one of `strings` names."""
        digests = {}
        for name in filter(_DATA_FILE.fullmatch, self.strings):
            for path in (folder / name for folder in folders):
                with suppress(OSError, ValueError):
                    digests[str(path)] = file_digest(path)
        return digests

    def unseen_reads(self, keyed: list[str]) -> str:
        """Compiled libraries open their files where `plugins.reads` cannot see it."""
        for suffix in (".safetensors", ".h5", ".hdf5", ".onnx") if self.reads else ():
            mentioned = any(text.endswith(suffix) for text in self.strings)
            if mentioned and not any(name.endswith(suffix) for name in keyed):
                return f"it may read a {suffix} file; to cache it, list that under `depends`"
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
                    self.strings.add(text)
                case ast.Attribute(value=ast.Name(id="sys"), attr="path"):
                    self._changes_path = True
                case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called)):
                    self._changes_path |= called == "addsitedir"
                    if _RUNS.fullmatch(called) or ast.unparse(node.func).endswith("hub.load"):
                        self.hidden_code = f"it runs code through `{called}`"
                    elif _READS.fullmatch(called) and not _opens_to_write(node):
                        self.reads = called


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


def _opens_to_write(call: ast.Call) -> bool:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    modes = [argument.value for argument in arguments if isinstance(argument, ast.Constant)]
    return any(mode in ("w", "a", "x", "wb", "ab", "xb", "wt", "at") for mode in modes)
