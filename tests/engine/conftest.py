import subprocess
import sys
import time

import pytest

from corruptbench.columns.predictions import Predictions
from corruptbench.store.cache import Cache, Entry

CONFIG = """\
name: small
repeats: 2
dataset: digits
corruptions:
  clean: none
  noise: {kind: impulse, rate: 0.3}
methods:
  GMM: {kind: gmm, components: 3, refinement_steps: 2}
  VB: {kind: vb, components: 3, refinement_steps: 2}
  SVM: {kind: svm, penalty: 10, gamma: 0.02}
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "small.yaml").write_text(CONFIG)
    return tmp_path / "small.yaml"


@pytest.fixture
def entries(home):
    """Each entry of a shelf, with the time it was written."""
    return lambda shelf="*": {p: p.stat().st_mtime_ns for p in home.glob(f"v1/{shelf}/*.h5")}


@pytest.fixture
def predictions():
    def read(home):
        cache = Cache(home)
        keys = [path.stem for path in cache.contents()["predictions"]]
        found = {key: cache.read(Entry("predictions", key), Predictions) for key in keys}
        return {
            key: chunk.labels.tobytes() + chunk.error_probability.tobytes()
            for key, chunk in found.items()
        }

    return read


@pytest.fixture
def start(tmp_path):
    """Start `python -m ...` as a process of its own; whatever is left running is killed."""
    started = []

    def start(*arguments, **options):
        options = {
            "cwd": tmp_path,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            **options,
        }
        started.append(
            subprocess.Popen([sys.executable, "-m", *map(str, arguments)], text=True, **options)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def wait_until():
    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.005)

    return wait_until
