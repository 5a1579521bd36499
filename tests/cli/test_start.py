import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits

import corruptbench
from tests.columns.conftest import Linear


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "corruptbench", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "train-prior" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported and imported.isdisjoint({"numpy", "sklearn", "pydantic"})


def test_list_shows_kinds_with_their_settings(cli):
    listing = cli("list").stdout
    assert all(
        word in listing for word in ("usps-ablation", "kpca-svm", "shortlist=50", "rate=0.3")
    )
    assert "impulse" not in cli("list", "methods").stdout


def test_an_unknown_config_is_one_line(cli):
    assert cli("run", "ups", code=2).stderr == "error: unknown config 'ups'; did you mean 'usps'?\n"


def test_the_public_names_resolve():
    assert [
        getattr(corruptbench, name).__name__ for name in corruptbench.__all__
    ] == corruptbench.__all__


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_narrow_encoding_loses_no_output(tmp_path, encoding):
    def run(*arguments):
        narrow = {"PYTHONIOENCODING": encoding, "CORRUPTBENCH_HOME": str(tmp_path / "缓存")}
        command = [sys.executable, "-m", "corruptbench", *arguments]
        return subprocess.run(command, capture_output=True, env=os.environ | narrow)

    assert b"kpca-svm" in run("list").stdout and b"total" in run("cache").stdout
    assert run("run", "数字").stderr.startswith(b"error: unknown config")


def test_a_cache_that_cannot_be_made_names_the_variable(cli, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(tmp_path / "file" / "cache"))
    assert "set CORRUPTBENCH_HOME" in cli("download", "usps", code=2).stderr


def test_a_run_of_one_network_imports_nothing_that_it_does_not_use(tmp_path):
    """In the driver, the fork server and the workers."""
    pytest.importorskip("onnxruntime")
    Linear().save_onnx(tmp_path / "net.onnx")
    digits = load_digits()
    np.savez(tmp_path / "d.npz", images=digits.images[:50] / 16, labels=digits.target[:50])
    (tmp_path / "t.yaml").write_text(
        "dataset: {kind: files, test: d.npz}\ncorruptions: {clean: none, noise: impulse}\n"
        "methods: {Net: {kind: onnx, path: net.onnx}}"
    )
    command = [sys.executable, "-m", "corruptbench", "run", "t.yaml", "--jobs=1"]
    timing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    run = subprocess.run(command, cwd=tmp_path, env=timing, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "onnxruntime" in imported
    unused = "cv2 matplotlib numba onnx pandas requests scipy.optimize scipy.stats sklearn torch"
    assert not imported & set(unused.split())
