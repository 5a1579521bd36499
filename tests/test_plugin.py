import os
import pickle
import random
import subprocess
import sys
import threading
import types
from pathlib import Path

import pytest

from corruptbench.keys.fingerprint import is_one_off, key_of
from corruptbench.plugins.plugin import Plugin


@pytest.fixture
def find(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def find(source, target="mine:Mine", **others):
        folder = tmp_path / "project"
        folder.mkdir(exist_ok=True)
        for name, text in {"mine.py": source, **others}.items():
            (folder / name).write_text(text)
        depends = [name for name in others if not name.endswith(".py")]
        return Plugin.find(target, {}, folder, depends or None)

    return find


def test_two_plug_ins_of_one_name_each_keep_their_class(find):
    plugins = [find(f"class Mine:\n    number = {number}\n") for number in range(2)]
    opened = []
    for plugin in plugins:
        with plugin.imported() as kind:
            opened.append(kind())
    for number, plugin in enumerate(pickle.loads(pickle.dumps(plugins))):
        with plugin.imported() as kind, plugin.imported() as again:
            assert kind is again is type(opened[number]) and kind.number == number
            assert type(pickle.loads(pickle.dumps(opened[number]))) is kind
    assert "mine" not in sys.modules and key_of(plugins[0]) != key_of(plugins[1])


def test_another_thread_may_enter_between_calls(find):
    plugin, kinds = find("class Mine: pass"), []

    def enter():
        with plugin.imported() as kind:
            kinds.append(kind)

    enter()
    thread = threading.Thread(target=enter, daemon=True)
    thread.start()
    thread.join(20)
    assert kinds[0] is kinds[1]


def test_the_callers_namesake_is_put_back_and_a_library_never_displaced(find, monkeypatch):
    theirs = types.ModuleType("mine")
    theirs.__file__ = "/elsewhere/mine.py"
    monkeypatch.setitem(sys.modules, "mine", theirs)
    plugin = find("import random\nclass Mine:\n    uses = random", **{"random.py": "1 / 0"})
    with plugin.imported() as kind:
        assert kind.uses is random
    assert sys.modules["mine"] is theirs


@pytest.mark.parametrize("path", ["Path('w.txt')", "Path(__file__).with_name('w.txt')"])
@pytest.mark.parametrize("start", [".", "project"])
def test_a_function_finds_its_data_from_any_folder(find, path, start):
    source = f"from pathlib import Path\ndef build():\n    return {path}.read_text()  # {start}\n"
    plugin = find(source, "mine:build", **{"w.txt": "weights"})
    Path("w.txt").write_text("another file of that name")
    os.chdir(start)
    before = Path.cwd()
    with plugin.imported() as build:
        assert build() == "weights"
        assert (Path.cwd() == before) == (start == "project")
    assert Path.cwd() == before


def test_attributes_are_read_without_an_import_even_when_broken(find):
    plugin = find("class Base:\n    takes_colour = True\nclass Mine(Base):\n    def fit(s): ...")
    assert plugin.attribute("takes_colour") is plugin.attribute("fit") is True
    assert plugin.attribute("restore") is None
    for broken in ("class Mine(:", "raise SystemExit", "import not_installed_at_all"):
        assert find(broken).attribute("takes_colour", False) is False


def test_the_folder_lasts_as_long_as_the_process(find, tmp_path):
    plugin = find("class Mine:\n    file = __file__")
    script = (
        "import os, pickle, sys\n"
        "with pickle.load(sys.stdin.buffer).imported() as kind: pass\n"
        "assert os.path.exists(kind.file)\nprint(kind.file)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(plugin))
    assert not Path(output.decode().strip()).parent.exists()
    assert not Path(plugin.attribute("file")).parent.exists()


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """A folder of the user's, far from the config, whose package `far` has a subfolder."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    (folder := tmp_path / "elsewhere" / "far" / "deep").mkdir(parents=True)
    (folder.parent / "__init__.py").write_text("")
    (folder.parent / "net.py").write_text("from .deep import helper\nclass Mine: pass\n")
    (folder / "helper.py").write_text("GAIN = 1\n")
    yield tmp_path / "elsewhere"
    for name in [name for name in sys.modules if name.partition(".")[0] == "far"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("import sys\nsys.path.insert(0, {!r})\nfrom far.net import Mine", "mine:Mine"),
        ("import sys\nsys.path.append({!r})\ndef Mine():\n    import far.net", "mine:Mine"),
        ("", "far.net:Mine"),  # as an editable install is
    ],
)
def test_a_helper_counts_wherever_it_lies(find, elsewhere, source, target):
    sys.path += [] if source else [str(elsewhere)]
    before = key_of(find(source.format(str(elsewhere)), target))
    (elsewhere / "far/unused.py").write_text("GAIN = 2\n")
    assert key_of(find(source.format(str(elsewhere)), target)) == before
    (elsewhere / "far/deep/helper.py").write_text("GAIN = 2\n")
    after = key_of(find(source.format(str(elsewhere)), target))
    assert after != before and not is_one_off(after)


@pytest.mark.parametrize(
    ("line", "is_cached"),
    [
        ("import cv2; cv2.imread(name)", False),
        ("import torch; torch.jit.load(name)", False),
        ("import importlib; importlib.import_module(name)", False),
        ("import sys; sys.path.append(name); import far_away", False),
        ("import h5py; h5py.File(name + '.h5')", False),
        ("open(name, 'a').write('fitted')", True),
        ("import an_optional_library", True),
    ],
)
def test_what_cannot_be_keyed_is_not_cached(find, line, is_cached):
    source = f"def Mine(name):\n    {line}\nif __name__ == '__main__':\n    load_file('data')\n"
    first, second = key_of(key_of(find(source))), key_of(key_of(find(source)))
    assert (first == second) == is_cached != is_one_off(first)


def test_weights_that_a_setting_names_count(tmp_path):
    keys, path = set(), tmp_path / "w.onnx"
    for content in "112":
        path.write_text(content)
        keys.add(key_of(Plugin.find("argparse:Namespace", {"w": str(path)}, tmp_path, None)))
    assert len(keys) == 2


def test_a_library_that_opens_its_own_files_needs_one_under_depends(find):
    source = "def Mine(n):\n    load_file(f'epoch{n}.safetensors')"
    assert is_one_off(key_of(find(source, **{"labels.txt": ""})))
    assert not is_one_off(key_of(find(source, **{"epoch9.safetensors": ""})))
