"""The optional libraries, which the core installs and runs without."""

from importlib.util import find_spec

from corruptbench.errors import InputError


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"{missing[0]} is not installed; it comes with corruptbench[{extra}]: in a clone, run "
            f"pip install '.[{extra}]'"
        )
