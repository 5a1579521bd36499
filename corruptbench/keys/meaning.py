"""The code that a function or a class of this package can run, without what cannot change a result.

The unit is a top-level definition: a function, a class or a constant. From one, every name that it
mentions is followed to the definition behind it. Each counts by its syntax tree, so comments and
layout are not there, and docstrings and the wording of errors are left out.
"""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from corruptbench.keys.installation import PACKAGE, source_of

# These fetch, list, schedule or complain. A download counts by the checksum that its user states.
_NO_BEARING = tuple(
    f"{PACKAGE.name}.{name}."
    for name in (
        "corruptions.suites",
        "errors",
        "executors",
        "io.downloads",
        "plugins.extras",
        "plugins.hub",
    )
)
_ON_IMPORT = "<on import>"  # the statements that define no name, which count for the whole module


def reached(*roots: str) -> dict[str, str]:
    """The syntax of each definition that these dotted names reach. A library's is empty."""
    found: dict[str, str] = {}
    seen, pending = set(), list(roots)
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            own, syntax, mentioned = _look_up(name)
            if syntax is not None:
                found[own] = syntax
            pending += mentioned
    return found


@cache
def _look_up(dotted: str) -> tuple[str, str | None, list[str]]:
    """The full name of what `dotted` starts with, its syntax if it counts, and what it mentions."""
    module, *steps = dotted.split(".")
    if module != PACKAGE.name:
        return module, "", []
    while steps and _is_module(f"{module}.{steps[0]}"):
        module += f".{steps.pop(0)}"
    if f"{module}.".startswith(_NO_BEARING):
        return module, None, []
    imports, definitions = _parsed(module)
    if not steps:
        return module, None, [f"{module}.{name}" for name in definitions]
    name = steps[0]
    if name in imports:
        return name, None, [".".join([imports[name], *steps[1:]])]
    if name not in definitions:
        raise LookupError(f"{module} does not define {name}")
    if len(steps) > 1:
        return name, None, [f"{module}.{name}"]
    mentioned = [f"{module}.{_ON_IMPORT}"] * (_ON_IMPORT in definitions)
    scope = {name: f"{module}.{name}" for name in definitions} | imports
    return dotted, repr(_syntax(definitions[name], scope, mentioned)), mentioned


@cache
def _parsed(module: str) -> tuple[dict[str, str], dict[str, list[ast.stmt]]]:
    """What each imported name stands for, and the statements that define each other name."""
    imports: dict[str, str] = {}
    definitions: dict[str, list[ast.stmt]] = {}
    for statement in ast.parse(source_of(_file_of(module))).body:
        match statement:
            case ast.Import() | ast.ImportFrom():
                imports.update(_imported(statement))
            case ast.If(test=ast.Name(id="TYPE_CHECKING"), body=body):
                imports.update(pair for line in body for pair in _imported(line))
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                definitions.setdefault(name, []).append(statement)
            case _ if not _is_docstring(statement):
                for name in _assigned(statement) or [_ON_IMPORT]:
                    definitions.setdefault(name, []).append(statement)
    return imports, definitions


def _syntax(node: Any, scope: dict[str, str], mentioned: list[str]) -> Any:
    """The tree as lists, with each name in `scope` spelt in full and added to `mentioned`."""
    if isinstance(node, list):
        return [_syntax(item, scope, mentioned) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.Raise):
        return "raise"
    if isinstance(node, ast.Import | ast.ImportFrom):  # inside a function
        mentioned += [target for _, target in _imported(node)]
    first, attributes = node, ""
    while isinstance(first, ast.Attribute):
        attributes, first = f".{first.attr}{attributes}", first.value
    if isinstance(first, ast.Name) and first.id in scope:
        mentioned.append(scope[first.id] + attributes)
        return first.id, mentioned[-1]
    fields = [value for _, value in ast.iter_fields(node)]
    return type(node).__name__, [_syntax(value, scope, mentioned) for value in fields]


def _imported(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    if isinstance(statement, ast.ImportFrom):
        yield from ((a.asname or a.name, f"{statement.module}.{a.name}") for a in statement.names)
    elif isinstance(statement, ast.Import):
        for alias in statement.names:
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (top, top)


def _assigned(statement: ast.stmt) -> list[str]:
    """The names that an assignment binds. `TABLE[key] = value` binds none."""
    match statement:
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            names = target.elts if isinstance(target, ast.Tuple) else [target]
            if all(isinstance(name, ast.Name) for name in names):
                return list(map(ast.unparse, names))
    return []


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _is_module(name: str) -> bool:
    """A class may differ from a module by its case alone, which some file systems ignore."""
    return name.islower() and _file_of(name).is_file()


def _file_of(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if (path / "__init__.py").is_file() else Path(f"{path}.py")
