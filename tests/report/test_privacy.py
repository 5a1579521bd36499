"""What a report tells of the user's data."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from corruptbench.config.load import load_config
from corruptbench.report.analysis.cells import measure
from corruptbench.report.privacy import without_data_files
from corruptbench.report.text.tables import table_text

CONFIG = """
dataset: {kind: files, train: SecretTrain, test: SecretTest}
corruptions: {clean: none, scanned: {kind: stored, path: SecretScans}}
methods: {NN: nearest-neighbour}
"""


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def test_the_datas_files_are_named_only_on_request(cli):
    rng = np.random.default_rng(0)
    for folder in "SecretTrain", "SecretTest", "SecretScans":
        for number in range(4):
            path = Path(folder, "ab"[number % 2], f"Secret Patient {number}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(0, 256, (8, 8), np.uint8)).save(path)
    Path("own.yaml").write_text(CONFIG)
    cli("run", "own.yaml", "--jobs", 1, "--quiet")
    assert b"Secret" not in all_bytes("results")
    cli("report", "own.yaml", "--set", "illustration.names=true", "--out", "named")
    assert b"Secret Patient" in all_bytes("named") and b"SecretScans" in all_bytes("named")


def test_a_failure_names_its_file_in_the_terminal_only(invent, write):
    cause = "B failed: scans/Secret, A. (1).PNG: the file is cut short"
    results = replace(invent(failed=[("noisy", "B")]), failures={("noisy", "B"): cause})
    written = all_bytes(write(results))
    assert b"Secret" not in written and b"B failed: a data file: the file is cut short" in written
    assert cause in table_text(results, measure(results))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("OSError: cannot open '/a/b c.jpg' twice", "OSError: a data file twice"),
        ("/a/set.csv:3: no label", "a data file:3: no label"),
        ("/a/net.onnx: call `.eval()` (mine.py:3)", "net.onnx: call `.eval()` (mine.py:3)"),
    ],
)
def test_only_data_files_leave_a_message(message, expected):
    assert without_data_files(message) == expected


def test_no_images_means_no_picture_anywhere(invent, write):
    pictures = {"A": {"Means": np.zeros((1, 4, 8, 8))}}
    assert b"data:image" in (write(invent(pictures=pictures)) / "report.html").read_bytes()
    out = write(invent(pictures=pictures, illustration={"images": 0}))
    assert [path.name for path in (out / "figures").iterdir()] == ["severity.png"]
    page = (out / "report.html").read_text("utf-8")
    assert "data:image" not in page and "Confusion" in page


@pytest.mark.parametrize("own", ["dataset: digits", "illustration: {classes: 2}"])
def test_no_images_is_inherited(tmp_path, own):
    (tmp_path / "base.yaml").write_text("extends: demo\nillustration: {images: 0}")
    (tmp_path / "child.yaml").write_text(f"extends: base.yaml\n{own}")
    assert load_config(str(tmp_path / "child.yaml")).illustration.images == 0
