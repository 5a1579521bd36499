"""The local executor, on real processes."""

import os
import socket
import subprocess
import sys
import threading
import time
import weakref
from contextlib import closing

import numpy as np
import psutil
import pytest

from corruptbench.engine.outputs import TaskInfo
from corruptbench.executors import local, processes, progress
from corruptbench.executors.local import LocalExecutor
from corruptbench.executors.tasks import Failure, Task


@pytest.fixture(params=["Forked", "Spawned"])
def executor(request, monkeypatch):
    if request.param == "Spawned":
        monkeypatch.setattr(local, "start_process", lambda preload: processes.Spawned())
    with closing(LocalExecutor(2)) as executor:
        yield executor


@pytest.fixture
def single():
    with closing(LocalExecutor(1)) as executor:
        yield executor


def results(executor, *functions, shared=None):
    tasks = [Task(number, function, shared, ()) for number, function in enumerate(functions)]
    return [result for _, result in sorted(executor.run(tasks), key=lambda pair: pair[0].info)]


def test_a_death_fails_one_task_and_the_rest_go_on(executor):
    died, killed, fine = results(
        executor, lambda _: os._exit(3), lambda _: os.kill(os.getpid(), 9), lambda _: 7
    )
    assert died == Failure("its worker process died (exit code 3)")
    assert "fewer --jobs" in killed.cause and fine == 7


def test_a_death_is_noticed_though_a_fork_holds_the_pipe(single):
    def die(_):
        if os.fork() == 0:
            time.sleep(600)
        os._exit(4)

    assert "exit code 4" in results(single, die)[0].cause


def test_what_cannot_travel_fails_its_own_task(single):
    class Unloadable:
        def __reduce__(self):
            return int, ("no number",)

    for shared, cause in [
        (threading.Lock(), "could not be sent to a worker: TypeError"),
        ([Unloadable(), bytes(10**7)], "a worker could not load it: ValueError"),
    ]:
        assert cause in results(single, len, shared=shared)[0].cause
    lock, fine = results(single, lambda _: threading.Lock(), lambda _: 1)
    assert "its result could not be pickled" in lock.cause and fine == 1


def test_what_is_shared_goes_once_to_a_worker(executor):
    sent = []

    class Network:
        def __reduce__(self):
            sent.append(1)
            return np.array, (np.ones(10**6),)

    assert results(executor, *[len] * 10, shared=Network()) == [10**6] * 10
    assert len(sent) == 2


def test_arrays_arrive_writable(single):
    shared = np.frombuffer(bytes(80))
    assert results(single, lambda array: array.flags.writeable, shared=shared) == [True]


def test_the_driver_holds_only_a_few_tasks_and_results(executor):
    alive = weakref.WeakValueDictionary()

    def tasks():
        for number in range(40):
            alive["task", number] = pixels = np.zeros(10)
            yield Task(number, lambda _, pixels: pixels + 1, None, (pixels,))

    for task, result in executor.run(tasks()):
        alive["result", task.info] = result
        assert len(alive) <= 8


@pytest.mark.slow
def test_more_workers_than_windows_can_wait_on():
    with closing(LocalExecutor(70)) as executor:
        assert len(set(results(executor, *[lambda _: os.getpid()] * 70))) == 70


def test_an_abandoned_run_leaves_nothing_for_the_next(executor):
    tasks = [Task(seconds, lambda _, s: time.sleep(s), None, (seconds,)) for seconds in (600, 0)]
    run = executor.run(tasks)
    assert next(run)[0].info == 0
    run.close()
    assert results(executor, lambda _: 1) == [1]


def test_a_worker_has_the_callers_present_folder_and_variables(single, tmp_path, monkeypatch):
    results(single, lambda _: None)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINE", "new")
    socket.setdefaulttimeout(0.01)
    try:
        with closing(LocalExecutor(1)) as later:
            [found] = results(later, lambda _: time.sleep(0.1) or (os.getcwd(), os.getenv("MINE")))  # noqa: PTH109
    finally:
        socket.setdefaulttimeout(None)
    assert found == (str(tmp_path), "new")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere each worker imports for itself")
def test_workers_share_what_is_preloaded_and_import_nothing_else(monkeypatch):
    monkeypatch.setattr(processes, "_SERVER", processes._ForkServer())
    with closing(LocalExecutor(1, ["colorsys"])) as executor:
        [loaded] = results(executor, lambda _: set(sys.modules))
    assert "colorsys" in loaded and loaded.isdisjoint({"sklearn", "torch", "corruptbench.images"})


def test_a_killed_fork_server_is_replaced(single, monkeypatch):
    monkeypatch.setattr(processes, "_SERVER", processes._ForkServer())
    server = psutil.Process(results(single, lambda _: os.getppid())[0])
    processes.end([server])
    with closing(LocalExecutor(1)) as later:
        assert results(later, lambda _: os.getppid()) != [server.pid]


def test_libraries_loaded_later_keep_to_one_thread(monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("OMP_NUM_THREADS", "4")

    def count_then_raise(_):
        import cv2
        import threadpoolctl
        import torch

        pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
        counts = {torch.get_num_threads(), cv2.getNumThreads(), *pools}
        torch.set_num_threads(2), cv2.setNumThreads(2), threadpoolctl.threadpool_limits(2)
        return counts

    with closing(LocalExecutor(1)) as executor:
        assert results(executor, count_then_raise, count_then_raise) == [{1}, {1}]


def test_a_plug_in_may_start_processes_and_print(executor):
    def start(_):
        import multiprocessing

        subprocess.run([sys.executable, "-c", "import sys; print(sys.stdin.read())"], check=True)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply(abs, (-2,))

    assert results(executor, start) == [2]


def test_the_bar_names_a_stuck_task_while_nothing_finishes(single, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 0.1)
    tasks = [
        Task(TaskInfo(None, name), lambda _, seconds: time.sleep(seconds), None, (seconds,))
        for name, seconds in [("Quick on clean", 0), ("Slow on fog", 1.8), ("Next on fog", 0)]
    ]
    assert len(list(progress.tracked(single, tasks, 3, "infer", show=True))) == 3
    shown = capsys.readouterr().err
    assert "Slow on fog for 00:01" in shown and "Next on fog for 00:01" not in shown
    assert "3/3" in shown


@pytest.mark.parametrize(("system", "forks"), [("linux", True), ("darwin", False)])
def test_workers_are_forked_on_linux_alone(monkeypatch, system, forks):
    monkeypatch.setattr(processes, "Forked", lambda preload: True)
    monkeypatch.setattr(processes, "Spawned", lambda: False)
    monkeypatch.setattr("sys.platform", system)
    assert processes.start_process(()) is forks
