"""`corruptbench.run`, with objects for columns."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier

import corruptbench

CONFIG = {"dataset": "digits", "corruptions": {"clean": "none", "007": {"kind": "impulse"}}}


def test_objects_and_kinds_join_one_table(linear, tmp_path, home):
    module, weights, bias = linear.module(), linear.weights, linear.bias
    methods = {
        "module": module,
        "function": lambda images: images.reshape(-1, 64) @ weights.T + bias,
        "halved": {"model": lambda images: 2 * images.reshape(-1, 64) @ weights.T + bias, "std": 2},
        "estimator": RidgeClassifier(),
        "kind": {"kind": "nearest-neighbour", "metric": "l1"},
    }
    cells = corruptbench.run(CONFIG, methods, out=tmp_path / "out", jobs=1, quiet=True)
    clean = cells[cells["corruption"] == "clean"].set_index("method")["accuracy"]
    assert clean[["module", "function", "halved"]].tolist() == [round(linear.accuracy, 2)] * 3
    assert clean["estimator"] > 90 and clean["kind"] > 95 and "007" in set(cells["corruption"])
    written = pd.read_csv(tmp_path / "out/cells.csv", dtype={"corruption": str})
    assert list(written) == list(cells) and written["accuracy"].equals(cells["accuracy"])
    resolved = json.loads((tmp_path / "out/provenance.json").read_text())["config"]["methods"]
    assert resolved["function"]["device"] == "cpu" and resolved["module"]["device"] != "auto"
    assert module.training  # the caller's object is left alone
    assert len(list(home.glob("v1/predictions/*"))) == 2 * 2  # the kind's alone


def test_a_script_needs_no_main_guard_and_a_changed_object_is_run_again(tmp_path):
    (tmp_path / "script.py").write_text(
        "import numpy as np, corruptbench\n"
        "def always(images):\n"
        "    return np.eye(10)[np.where(images.mean((1, 2, 3)) > 0.3, DIGIT, 1)]\n"
        "without = dict.fromkeys(['GMM', 'SVM', 'PCA-SVM', 'VB', 'Robust'])\n"
        "for DIGIT in 0, 3:\n"
        "    print(corruptbench.run('demo', {'mine': always, **without}, jobs=1).accuracy[0])\n"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    first, second = map(float, printed.split())
    assert abs(first - second) > 0 and not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"mine": 3}, r"methods\['mine'\]: expected a kind"),
        ({"mine": "smv"}, "did you mean 'svm'"),
        ({"mine": {"model": len, "maen": 0}}, "did you mean 'mean'"),
        ({"mine": None}, "unknown column 'mine'"),
        ({}, "'methods' is missing"),
    ],
)
def test_bad_columns_are_named(methods, message):
    with pytest.raises(ValueError, match=message):
        corruptbench.run(CONFIG, methods)
