import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import corruptbench
from corruptbench.keys.compiled import _frozen

LOOP = """\
from corruptbench.keys.compiled import compiled
from far import BITS, TABLE, inner

@compiled
def loop(x):
    return inner(x) + BITS + TABLE[0]

print(loop(1), sum(loop.stats.cache_hits.values()))
"""
FAR = """\
import numpy as np
from corruptbench.keys.compiled import compiled

BITS, STEP, TABLE = 10, 100, np.array([1000])

@compiled(inline="always")
def inner(x):
    return x * 2 + STEP
"""


def python(folder, *arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    root = str(Path(corruptbench.__file__).parents[1])
    environment = inherited | {"PYTHONPATH": root} | environment
    command = [sys.executable, "-B", *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_an_edit_in_another_file_takes_effect_and_no_edit_costs_no_compiling(tmp_path):
    far = FAR
    for old, new, printed in [
        ("", "", ["1112", "0"]),
        ("    return", '    """A docstring."""\n    # a comment\n    return', ["1112", "1"]),
        ("= 10,", "= 20,", ["1122", "0"]),
        (" 100,", " 200,", ["1222", "0"]),
        ("[1000]", "[2000]", ["2222", "0"]),
        ("x * 2", "x * 3", ["2223", "0"]),
    ]:
        far = far.replace(old, new)
        (tmp_path / "far.py").write_text(far)
        (tmp_path / "loop.py").write_text(f"# {new!r}\n{LOOP}")
        assert python(tmp_path, "loop.py") == printed


def test_numba_is_used_through_this_module_alone():
    sources = Path(corruptbench.__file__).parent.rglob("*.py")
    users = [path.name for path in sources if b"import numba" in path.read_bytes()]
    assert users == ["compiled.py"]


@pytest.mark.skipif(os.name == "nt", reason="HOME is not what Windows goes by")
def test_it_runs_from_a_read_only_install_with_no_home(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    package = Path(corruptbench.__file__).parent
    copy = shutil.copytree(package, tmp_path / "corruptbench", ignore=ignored)
    # A file in a folder's place stops the superuser too, as permissions would not.
    for folder in [path.parent for path in copy.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (tmp_path / "no-home").touch()
    program = (
        "import corruptbench, numpy\n"
        "from corruptbench.methods.maths.l1 import l1_distances\n"
        "from corruptbench.store.cache import Cache\n"
        "corruptbench.RobustClassifier, corruptbench.VBClassifier\n"
        "print(l1_distances(numpy.ones((1, 3)), numpy.zeros((1, 3))).sum())\n"
        "print(Cache.default().home, Cache.default().home.is_dir())"
    )
    settings = {"HOME": str(tmp_path / "no-home"), "CORRUPTBENCH_HOME": ""}
    distance, cache, exists = python(tmp_path, "-c", program, PYTHONPATH=str(tmp_path), **settings)
    assert (distance, exists) == ("3.0", "True") and not Path(cache).exists()


def test_every_loop_has_a_key_that_the_next_process_will_find():
    root = Path(corruptbench.__file__).parent
    paths = [path for path in root.rglob("*.py") if b"import compiled" in path.read_bytes()]
    modules = [".".join(path.relative_to(root.parent).with_suffix("").parts) for path in paths]
    members = [member for name in modules for member in vars(import_module(name)).values()]
    loops = [member for member in members if hasattr(member, "py_func")]
    assert loops and [f for f in loops if " at 0x" in repr(list(_frozen(f, set(), [])))] == []
