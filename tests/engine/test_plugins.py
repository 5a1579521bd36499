import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

MINE = """\
import os
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from helper import NEIGHBOURS
print("chatter")
class Mine:
    takes_images = True

    def __init__(self, scale=1, fault=None):
        self.scale, self.fault = scale, fault

    def fit(self, images, labels):
        print("chatter")
        assert images.shape[1:] == (8, 8) and images.dtype == np.float32 and images.min() == -1
        if self.fault == "raise":
            raise RuntimeError("out of ideas")
        self.flatten = lambda images: images.reshape(len(images), -1) * self.scale
        self.model = KNeighborsClassifier(NEIGHBOURS).fit(self.flatten(images), labels)

    def predict(self, images):
        if self.fault == "die":
            os._exit(3)
        return self.model.predict(self.flatten(images)) + 100 * (self.fault == "labels")

class Invert:
    def __call__(self, images, rng):
        images *= -1
        return images, None
"""


@pytest.fixture
def config(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "mine.py").write_text(MINE)
    (folder / "helper.py").write_text("NEIGHBOURS = 1\n")
    (folder / "notes.txt").write_text("a")
    (folder / "own.yaml").write_text(
        "dataset: digits\ncorruptions: {clean: none}\nmethods:\n"
        "  Mine: {kind: 'mine:Mine', scale: 1e-1, depends: [notes.txt]}\n"
        "  Forest: {kind: 'sklearn.ensemble:RandomForestClassifier', n_estimators: 20}\n"
    )
    return folder / "own.yaml"


def table():
    return [line.split(",")[1:] for line in Path("out/table.csv").read_text().splitlines()[1:]]


def test_own_classes_and_scikit_learns_join_the_table(cli, config, entries):
    config.write_text(config.read_text().replace("none}", "none, inverted: 'mine:Invert'}"))
    result = cli("run", config, "--out", "out")
    clean, inverted = table()
    assert min(map(float, clean)) > 90 and max(map(float, inverted)) < 20
    assert "chatter" not in result.stdout and not entries("parts")


@pytest.mark.parametrize("file", ["mine.py", "helper.py", "notes.txt"])
def test_editing_a_file_recomputes_its_cells_alone(cli, config, entries, file):
    cli("infer", config)
    before = entries()
    with (config.parent / file).open("a") as edited:
        edited.write("# more\n")
    cli("infer", config)
    assert before.items() < entries().items() and len(entries()) == len(before) + 3


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise", "Mine (model) failed: RuntimeError: out of ideas (mine.py:16)"),
        ("die", "Mine on clean failed: its worker process died (exit code 3)"),
        ("labels", "must give one of the training labels, 0 to 9"),
    ],
)
def test_a_failing_plug_in_fails_its_own_cells(cli, config, entries, fault, message):
    result = cli("run", config, "--set", f"methods.Mine.fault={fault}", "--out", "out", code=1)
    assert message in result.stderr and "1 failed" in result.stdout.splitlines()[-1]
    [(mine, forest)] = table()
    assert mine == "" and float(forest) > 90
    assert len(entries("predictions")) == 2


def test_a_syntax_error_fails_only_its_cells(cli, config):
    (config.parent / "mine.py").write_text("class Mine(:\n")
    assert "SyntaxError" in cli("run", config, "--out", "out", code=1).stderr
    assert float(table()[0][1]) > 90


def test_values_on_another_scale_fail_their_cells(cli, config):
    (config.parent / "mine.py").write_text(
        MINE.replace("images *= -1", "images[:, 0, 0] = 255")
        + "Mine.predict_proba = lambda self, images: -np.ones((len(images), 10))\n"
    )
    config.write_text(config.read_text().replace("none}", "none, salt: 'mine:Invert'}"))
    messages = cli("infer", config, code=1).stderr
    assert "predict_proba gave the probability -1" in messages and "gave a pixel of 255" in messages


def test_a_corruption_that_reads_an_unlisted_file_is_never_stale(cli, config, entries):
    source = MINE.replace("images *= -1", "images *= float(open('gain.txt').read())")
    (config.parent / "damage.py").write_text(source)
    config.write_text(config.read_text().replace("clean: none", "scaled: 'damage:Invert'"))
    for gain, is_right in ("1", True), ("-1", False):
        Path("gain.txt").write_text(gain)
        assert "`depends`" in cli("run", config, "--method", "Mine", "--out", "out").stderr
        assert (float(table()[0][0]) > 90) == is_right and not entries("predictions")


@pytest.mark.parametrize(
    "read",
    ["open(FILE, 'rb').read()[63]", "connect(FILE).execute('pragma user_version').fetchone()[0]"],
)
def test_a_file_that_depends_leaves_out_is_seen_as_it_is_read(cli, config, entries, read):
    (config.parent / "mine.py").write_text(
        f"from sqlite3 import connect\nFILE = {str(Path('shift.db').absolute())!r}\n"
        + MINE.replace("flatten(images), labels)", f"flatten(images), (labels + {read}) % 10)")
    )
    for shift in (0, 1):
        with closing(sqlite3.connect("shift.db")) as database:
            database.executescript(f"create table t{shift}(a); pragma user_version = {shift}")
        assert "shift.db" in cli("run", config, "--method", "Mine", "--out", "out").stderr
        assert (float(table()[0][0]) > 90) == (shift == 0) and not entries()


def test_report_computes_what_is_never_cached(cli, config, entries):
    (config.parent / "helper.py").write_text("exec('NEIGHBOURS = 1')\n")
    assert "`exec`" in cli("report", config, "--method", "Mine", "--out", "out").stderr
    assert float(table()[0][0]) > 90 and not entries()
