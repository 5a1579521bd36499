import logging
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import corruptbench
from corruptbench.cli import main
from corruptbench.executors import processes
from corruptbench.executors.one_thread import ONE_THREAD

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each program started compiles the package
IS_PARALLEL = "PYTEST_XDIST_WORKER" in os.environ
if IS_PARALLEL:
    os.environ.update(ONE_THREAD)  # the cores go to pytest's workers

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

MIRROR = os.environ.get("CORRUPTBENCH_MIRROR") and Path(os.environ["CORRUPTBENCH_MIRROR"]).resolve()
SHARED = Path(os.environ.get("CI_SHARED", Path(__file__).parents[2] / "shared")).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI a skipped test is a failed one: everything it needs is supposed to be there."""
    report = yield
    if (
        report.skipped
        and os.environ.get("CORRUPTBENCH_NO_SKIPS")
        and not hasattr(report, "wasxfail")
        and (SHARED.is_dir() or "shared" not in item.fixturenames)  # those files are not public
    ):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=IS_PARALLEL, scope="session")
def warm_workers():
    """In a long run, importing the large libraries once spares each test's workers seconds."""
    request = processes._SERVER.request
    processes._SERVER.request = lambda names, pipes: request(["tests.preloaded", *names], pipes)


@pytest.fixture(autouse=IS_PARALLEL, scope="session")
def compiled_once():
    """Or in a fresh clone, every process of the first tests would compile the same loops."""
    from sklearn.datasets import load_digits

    digits = load_digits(n_class=2)
    name = {"gw0": "RobustClassifier", "gw1": "VBClassifier"}.get(os.environ["PYTEST_XDIST_WORKER"])
    if name:
        model = getattr(corruptbench, name)().fit(digits.images[:40], digits.target[:40])
        model.predict(digits.images[:4])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty cache, and an empty mirror so that no test can reach a real address."""
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CORRUPTBENCH_MIRROR", str(tmp_path / "no-mirror"))
    return tmp_path / "home"


@pytest.fixture
def mirror(home, monkeypatch):
    """The folder of real data sets."""
    if not MIRROR or not MIRROR.is_dir():
        pytest.skip("needs the real data sets: set CORRUPTBENCH_MIRROR to their folder")
    monkeypatch.setenv("CORRUPTBENCH_MIRROR", str(MIRROR))
    return MIRROR


@pytest.fixture
def shared(mirror):
    """The folder that holds `samples/` and `models/`: real files that cannot be redistributed."""
    if not (SHARED / "samples").is_dir():
        pytest.skip("needs the sample files and networks: set CI_SHARED to their folder")
    return SHARED


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    """With our log going to `caplog`, whatever an earlier command did to it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("corruptbench"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("corruptbench"), "handlers", [])


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command line in `tmp_path`, and require its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
