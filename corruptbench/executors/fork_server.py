"""The process that forks the workers and clears up after them, however the driver ends.

Workers share its one import of the libraries. It never loads a network library, which would not
survive a fork.
"""

import gc
import os
import selectors
import shutil
import signal
import socket
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple, NoReturn

import psutil

from corruptbench.executors.processes import descendants, end, is_alive, temporary_folder

_PRELOADED = ("engine.work", "engine.training", "columns.estimator")
_POLL_SECONDS = 0.2
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Child(NamedTuple):
    process: psutil.Process
    folder: str


def main(_: str) -> None:
    os.dup2(2, 1)
    for module in _PRELOADED:
        import_module(f"corruptbench.{module}")
    import_module("corruptbench.executors.worker").loaded_code()
    gc.freeze()  # or each worker's first collection would copy every page
    for number in _STOP_SIGNALS:  # a job scheduler signals every process, and we must end last
        signal.signal(number, signal.SIG_IGN)
    children: dict[socket.socket, _Child] = {}
    try:
        with suppress(ConnectionError):
            _serve(socket.socket(fileno=0), children)
    finally:
        for lifeline, child in children.items():
            _clear_up(child, lifeline)
    os._exit(0)


def _serve(control: socket.socket, children: dict[socket.socket, _Child]) -> None:
    control.send(b"r")
    while True:
        with selectors.DefaultSelector() as selector:
            for watched in (control, *children):
                selector.register(watched, selectors.EVENT_READ)
            ready = {key.fileobj for key, _ in selector.select(_POLL_SECONDS if children else None)}
        for lifeline, child in list(children.items()):
            if lifeline in ready or not is_alive(child.process):
                _clear_up(children.pop(lifeline), lifeline)
        if control in ready:
            message, descriptors, *_ = socket.recv_fds(control, 1, 2)
            if not message:
                return
            pipe, lifeline = (socket.socket(fileno=number) for number in descriptors)
            folder = temporary_folder()
            if (pid := os.fork()) == 0:
                for unused in (control, lifeline, *children):
                    unused.close()
                _work(pipe, folder)
            pipe.close()
            children[lifeline] = _Child(psutil.Process(pid), folder)


def _work(pipe: socket.socket, folder: str) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)  # stdin, the lowest free number
        pipe.set_inheritable(False)
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        worker = import_module("corruptbench.executors.worker")
        worker.serve(pipe.makefile("rb"), pipe.makefile("wb"), folder)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _clear_up(child: _Child, lifeline: socket.socket) -> None:
    pid = child.process.pid
    end([child.process, *descendants(child.process)])
    with suppress(OSError):  # the orphans of a worker that had died
        os.killpg(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    shutil.rmtree(child.folder, ignore_errors=True)
    with lifeline, suppress(OSError):
        lifeline.send(str(code).encode())
