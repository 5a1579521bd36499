import json
import os
import socket
from contextlib import closing
from pathlib import Path

import pytest

from corruptbench.executors.tasks import Task, perform
from corruptbench.keys.installation import installation
from corruptbench.plugins.plugin import Plugin

distributed = pytest.importorskip("distributed", reason="needs the [dask] extra")

SLOW = """\
import time
from sklearn.neighbors import NearestCentroid

class Slow(NearestCentroid):
    def predict(self, images):
        time.sleep(0.1)
        return super().predict(images)
"""


@pytest.mark.slow
@pytest.mark.parametrize("survivors", [1, 0])
def test_a_cluster_that_loses_a_worker_gives_the_local_table(
    survivors, cli, config, home, tmp_path, entries, predictions, start, wait_until, monkeypatch
):
    (tmp_path / "slow.py").write_text(SLOW)
    config.write_text(config.read_text() + "  Slow: slow:Slow\n")
    elsewhere = tmp_path / "elsewhere"  # the workers see neither the plug-in nor the cache
    elsewhere.mkdir()
    remote = {"cwd": elsewhere, "env": os.environ | {"CORRUPTBENCH_HOME": str(elsewhere / "home")}}
    file = tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", file, **remote)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    worker = ("dask", "worker", address, *loopback, "--nthreads", 1, "--no-nanny")
    workers = [start(*worker, **remote) for _ in range(survivors + 1)]
    with distributed.Client(address) as client:
        client.wait_for_workers(len(workers), timeout=120)

    log, options = tmp_path / "run.log", ("--scheduler", address, "--out", "remote", "--quiet")
    with log.open("w") as output:
        run = start("corruptbench", "run", config, *options, stdout=output)
    wait_until(lambda: entries("predictions") or run.poll() is not None)
    workers[0].kill()
    assert len(entries("predictions")) < 4 * 3 * 2
    if not survivors:
        wait_until(lambda: "waiting for a worker" in log.read_text())
        start(*worker, **remote)
    assert run.wait(timeout=300) == 0, log.read_text()

    monkeypatch.setenv("CORRUPTBENCH_HOME", str(home / "local"))
    cli("run", config, "--out", "local")
    assert Path("remote/table.csv").read_text() == Path("local/table.csv").read_text()
    assert predictions(home) == predictions(home / "local")
    assert not (elsewhere / "home").exists()


def test_a_daemonic_worker_lets_a_plug_in_start_processes_and_clears_up(tmp_path):
    from corruptbench.executors.cluster import ClusterExecutor

    (tmp_path / "mine.py").write_text(
        "import multiprocessing\n"
        "def start():\n"
        "    with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "        return pool.apply(abs, (-2,)), __file__\n"
    )

    def call(plugin):
        with plugin.imported() as start:
            return start()

    plugin = Plugin.find("mine:start", {}, tmp_path, [])
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster,
        closing(ClusterExecutor(cluster.scheduler_address)) as executor,
    ):
        [(answer, file)] = {result for _, result in executor.run([Task(0, call, plugin, ())] * 9)}
        assert answer == 2 and Path(file).exists() and not executor.running()
    assert not Path(file).parent.exists()


def test_an_unreachable_scheduler_is_a_clear_error(cli, config, monkeypatch):
    monkeypatch.setattr("corruptbench.executors.cluster._PATIENCE_SECONDS", 1)
    with socket.socket() as ours:  # bound, so that nothing else can be listening there
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        message = cli("run", config, "--scheduler", address, code=2).stderr
    assert f"no Dask scheduler answers at {address}" in message


@pytest.mark.parametrize(
    ("name", "fault"),
    [("numpy", "the driver 0.1"), ("errors.py", "another corruptbench"), ("never_loaded.py", None)],
)
def test_a_worker_with_other_code_gives_no_result(name, fault):
    result = perform(abs, -2, (), installation() | {name: "0.1"})
    assert fault in result.cause if fault else result == 2
