"""Whole programs that start workers: what the workers import, and what a stop leaves behind."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from corruptbench.executors.processes import PACKAGE, is_alive

PRELUDE = """\
import os, sys, threading
from contextlib import closing
from corruptbench.executors import local
from corruptbench.executors import processes
from corruptbench.executors.tasks import Task

def on_a_worker(function):
    with closing(local.LocalExecutor(1)) as executor:
        return [result for _, result in executor.run([Task(0, function, None, ())])][0]
"""

STUCK = """\
import os, subprocess, sys, tempfile, time

def stick(*_):
    sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
    children = [subprocess.Popen(sleep, start_new_session=new) for new in (False, True)]
    tempfile.mkdtemp()
    with open("pids.part", "w") as file:
        print(os.getpid(), os.getppid(), *(child.pid for child in children), file=file)
    os.rename("pids.part", "pids")
    time.sleep(600)

class Stuck:
    fit = predict = stick
"""


def python(*arguments, folder, package=PACKAGE):
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.fixture
def cluttered(tmp_path):
    """A working folder with namesakes of what a worker imports."""
    for name in ("random.py", "colorsys.py", "numpy.py", "corruptbench/__init__.py"):
        (tmp_path / "work" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "work" / name).write_text(f"raise SystemExit('{name} was run')")
    return tmp_path / "work"


@pytest.mark.parametrize("as_script", [True, False])
def test_a_script_needs_no_guard_and_its_folder_is_not_imported(cluttered, tmp_path, as_script):
    source = f"""{PRELUDE}
print("once")
os.chdir({str(cluttered)!r})
class Mine:
    def __call__(self, _):
        import colorsys, corruptbench
        return self, corruptbench.__path__[0]
def ask():
    mine, package = on_a_worker(Mine())
    print(type(mine) is Mine, package)
thread = threading.Thread(target=ask)
thread.start()
thread.join()
"""
    (tmp_path / "script.py").write_text(source)
    arguments = ["script.py"] if as_script else ["-c", source]
    assert python(*arguments, folder=tmp_path) == ["once", f"True {PACKAGE}"]


def test_python_m_ignores_namesakes_too(cluttered):
    shutil.rmtree(cluttered / "corruptbench")
    assert "total" in python("-m", "corruptbench", "cache", folder=cluttered)[-1]


def test_code_edited_under_a_running_program_gives_no_result(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "install" / "corruptbench")
    (copy / "late.py").write_text("ANSWER = 1")
    source = f"""{PRELUDE}
def answer(_):
    from corruptbench.late import ANSWER
    return ANSWER
print(on_a_worker(answer))
open({str(copy / "late.py")!r}, "w").write("ANSWER = 22")
print(on_a_worker(answer))
"""
    before, after = python("-c", source, folder=tmp_path, package=copy)
    assert before == "1" and "late.py has changed since this program started" in after


@pytest.mark.parametrize(
    ("driver", "stop", "code"),
    [
        ("command", signal.SIGINT, 130),
        ("command", signal.SIGTERM, 143),
        ("command", signal.SIGKILL, -9),
        ("spawning", signal.SIGKILL, -9),
    ],
)
def test_a_stop_leaves_no_process_and_no_folder(tmp_path, start, wait_until, driver, stop, code):
    temporary = tmp_path / ("long" * 30)  # beyond the length of a socket's name
    temporary.mkdir()
    (tmp_path / "stuck.py").write_text(STUCK)
    (tmp_path / "c.yaml").write_text(
        "dataset: digits\ncorruptions: {clean: none}\nmethods: {Stuck: 'stuck:Stuck'}\n"
    )
    (tmp_path / "spawning.py").write_text(
        f"{PRELUDE}import stuck\nlocal.start_process = lambda _: processes.Spawned()\n"
        "on_a_worker(stuck.stick)"
    )
    arguments = ["corruptbench", "infer", "c.yaml"] if driver == "command" else [driver]
    environment = os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": str(PACKAGE.parent)}
    run = start(*arguments, env=environment, start_new_session=True)
    wait_until(lambda: (tmp_path / "pids").exists() or run.poll() is not None)
    assert run.poll() is None, run.stdout.read()
    family = [psutil.Process(int(pid)) for pid in Path(tmp_path, "pids").read_text().split()]
    assert list(temporary.iterdir())
    os.killpg(run.pid, stop)
    output = run.communicate(timeout=60)[0]  # returns only once every holder of the pipe has gone
    assert run.returncode == code and "Traceback" not in output
    wait_until(lambda: not any(map(is_alive, family)))
    assert not list(temporary.iterdir())
