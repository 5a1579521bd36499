"""A key covers the code that runs, and a stream depends on stated names alone."""

import ast
import shutil
from pathlib import Path

import pytest

import corruptbench
from corruptbench.keys import fingerprint
from corruptbench.methods import METHODS
from corruptbench.settings import load_kind

PACKAGE = Path(corruptbench.__file__).parent
WATCHED = {
    "vb": "methods.variational.classifier",
    "gp": "methods.gp.classifier",
    "cnn": "methods.cnn.classifier",
    "warps": "corruptions.warps",
}


def keys():
    fingerprint.code_of.cache_clear(), fingerprint._read.cache_clear()
    return {kind: fingerprint.code_of(f"corruptbench.{home}") for kind, home in WATCHED.items()}


@pytest.fixture
def changed():
    before = keys()
    yield lambda: {kind for kind, key in keys().items() if key != before[kind]}
    fingerprint.code_of.cache_clear(), fingerprint._read.cache_clear()


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("methods/variational/lanes.py", {"vb"}),
        ("methods/gp/__init__.py", {"gp"}),
        ("methods/cnn/training.py", {"cnn"}),  # imported inside a function
        ("__init__.py", set(WATCHED)),
        ("methods/robust/search.py", set()),  # `__init__` imports it for type checkers alone
    ],
)
def test_an_edit_changes_the_keys_of_what_runs_it(file, expected, changed, tmp_path, monkeypatch):
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(PACKAGE, tmp_path / "corruptbench", ignore=ignored)
    monkeypatch.setattr(fingerprint, "_PACKAGE", copy)
    with (copy / file).open("a") as source:
        source.write("EDITED = True\n")
    assert changed() == expected


@pytest.mark.parametrize("is_installed", [True, False])
@pytest.mark.parametrize(("library", "expected"), [("torch", {"cnn"}), ("opencv", {"warps"})])
def test_a_library_counts_where_it_is_used(library, expected, is_installed, changed, monkeypatch):
    real = fingerprint.version
    other = (lambda name: "0.0") if is_installed else (lambda name: real("no such library"))
    monkeypatch.setattr(fingerprint, "version", lambda n: (other if library in n else real)(n))
    assert changed() == expected


def test_a_module_that_does_not_exist_has_no_key():
    with pytest.raises(ModuleNotFoundError):
        fingerprint.code_of("corruptbench.methods.moved_away")


def test_what_workers_run_hides_no_import_from_the_keys():
    """A kind from a registry counts by its instance. Any other import must be a plain statement."""
    for room in ("methods", "corruptions"):
        for path in (PACKAGE / room).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                assert not (isinstance(node, ast.ImportFrom) and node.level), path
                assert getattr(node, "id", None) not in ("import_module", "load_kind"), path


@pytest.mark.parametrize(
    ("kind", "names"),
    {
        "vb": ["PriorPart"],
        "gmm": ["PriorPart"],
        "robust": ["ExemplarsPart", "RecogniserPart", "RecogniserPart", "TemplatesPart"],
        "kpca-svm": ["SVMPart", "KernelPCAPart"],
        "median-svm": ["MedianSVMPart"],
    }.items(),
)
def test_parts_that_draw_keep_their_streams(kind, names):
    assert [part.rng_name for part in load_kind(METHODS, kind)().parts().values()] == names
