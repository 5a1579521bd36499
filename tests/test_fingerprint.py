"""A key covers the code that runs, and a stream depends on stated names alone."""

import ast
import sys

import numpy as np
import pytest
from PIL import Image

from corruptbench.engine import work
from corruptbench.engine.request import Request
from corruptbench.engine.session import config_for, open_stages, plan_for
from corruptbench.executors import in_driver
from corruptbench.keys import fingerprint, installation, meaning
from corruptbench.keys.installation import PACKAGE
from corruptbench.methods import METHODS
from corruptbench.settings import load_kind
from corruptbench.store.cache import Cache

CONFIG = """\
dataset: digits
corruptions: {turned: rotate, noise: cifar10-c/shot_noise}
methods: {VB: vb, GP: gp, CNN: cnn, Repaired: {kind: gp, repair: blind}}
"""
CELLS = {"VB", "GP", "CNN", "Repaired"}
EVERYTHING = {*CELLS, "repairer"}


def forget():
    for cached in fingerprint.code_of, meaning._look_up, meaning._parsed, installation.versions:
        cached.cache_clear()


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """Names the columns, and the repairer, whose keys are not what they were at first."""
    pytest.importorskip("torch")
    (path := tmp_path_factory.mktemp("keys") / "c.yaml").write_text(CONFIG)
    config = config_for(Request(str(path)))

    def keys():
        forget()
        plan = plan_for(config, Cache(path.parent), False)
        found = {c.label: [list(run.episodes) for run in plan.runs(c)] for c in config.columns}
        return found | {"repairer": plan.models(config.columns[-1])[0].learned[-1]}

    before = keys()
    yield lambda: {name for name, key in keys().items() if key != before[name]}
    forget()


def changed_by(edit, changed, monkeypatch):
    """`edit` is given each file's name and source, and gives the new source."""
    monkeypatch.setattr(meaning, "source_of", lambda file: edit(file, file.read_text("utf-8")))
    return changed()


def test_comments_docstrings_layout_and_new_definitions_change_no_key(changed, monkeypatch):
    def edit(file, source):
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                node.body.insert(0, ast.parse("'Another docstring.'").body[0])
        added = "import wave\nUNRELATED = 1\ndef unrelated():\n    return wave\n"
        return f"# A comment.\n{ast.unparse(tree)}\n{added}"

    assert changed_by(edit, changed, monkeypatch) == set()


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("methods/__init__.py", "METHODS = {", 'METHODS = {"new": "new:New",', set()),
        ("corruptions/__init__.py", "CORRUPTIONS = {", 'CORRUPTIONS = {"new": "new:New",', set()),
        ("corruptions/suites.py", "SUITES = {", 'SUITES = {"new": None,', set()),
        ("io/downloads.py", "return ", "return 1, ", set()),
        ("methods/robust/search.py", " + ", " - ", set()),
        ("engine/training.py", "are past the limit", "pass the limit", set()),
        ("methods/variational/lanes.py", " + ", " - ", {"VB"}),
        ("methods/cnn/training.py", " * ", " / ", {"CNN"}),  # imported inside a function
        ("methods/repair/part.py", "ROUND = 250", "ROUND = 251", {"Repaired", "repairer"}),
        ("methods/repair/loss.py", " * ", " / ", {"Repaired", "repairer"}),
        ("corruptions/hendrycks/noise.py", " * ", " / ", CELLS),
        ("corruptions/warps.py", "import math", "import cmath as math", CELLS),
        ("images.py", "class Images:", "class Images(dict):", EVERYTHING),
        ("images.py", "import numpy as np", "import numpy as np; np.seterr()", EVERYTHING),
    ],
)
def test_an_edit_changes_the_keys_of_what_it_can_affect(
    file, old, new, expected, changed, monkeypatch
):
    assert old in (PACKAGE / file).read_text("utf-8")

    def edit(path, source):
        return source.replace(old, new) if path == PACKAGE / file else source

    assert changed_by(edit, changed, monkeypatch) == expected


@pytest.mark.parametrize(
    ("library", "expected"), [("torch", {"CNN", "Repaired", "repairer"}), ("pandas", set())]
)
def test_a_library_counts_where_it_is_used(library, expected, changed, monkeypatch):
    real = installation.version
    monkeypatch.setattr(installation, "version", lambda n: "0.0" if n == library else real(n))
    assert changed() == expected


@pytest.mark.parametrize(
    "table",
    [
        "dataset: digits\nmethods: {A: {kind: svm, penalty: 1, gamma: 0.1, augment: blur}}",
        "dataset: digits\nmethods: {A: {kind: gmm, components: 2, refinement_steps: 1}}",
        "dataset: {kind: digits, normalise: range}\nmethods: {A: {kind: gp, repair: median}}",
        "dataset: {kind: files, train: a, test: b, resize: 9}\nmethods: {A: nearest-neighbour}",
    ],
)
def test_every_function_that_a_task_runs_is_in_a_key(table, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    for path in (tmp_path / f"{split}/{n % 2}/{n}.png" for split in "ab" for n in range(4)):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(12, 12), dtype=np.uint8)).save(path)
    (tmp_path / "c.yaml").write_text(f"{table}\ncorruptions: {{a: mnist-c/rotate, b: impulse}}")
    ran, keyed, attempt = set(), set(), in_driver.attempt

    def note(frame, event, _):
        ran.add(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname.partition('.')[0]}")

    def traced(*task):
        sys.setprofile(note)
        try:
            return attempt(*task)
        finally:
            sys.setprofile(None)

    def reached(*roots):
        keyed.update(found := meaning.reached(*roots))
        return found

    forget()
    monkeypatch.setattr(fingerprint, "reached", reached)
    monkeypatch.setattr(in_driver, "attempt", traced)
    with open_stages(Request(str(tmp_path / "c.yaml"), quiet=True)) as stages:
        stages.executor = in_driver.DriverExecutor()
        stages.infer()
    ours = {
        name for name in ran if name.startswith("corruptbench.") and not name.endswith((">", "__"))
    }
    no_bearing = (*meaning._NO_BEARING, "corruptbench.keys.compiled")
    assert not stages.failures and f"{work.__name__}.predict" in ours
    assert {name for name in ours - keyed if not name.startswith(no_bearing)} == set()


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
