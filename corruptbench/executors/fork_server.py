"""The process that forks the workers and clears up after them, however the driver ends.

Workers share its one import of the modules that the driver names. A network library must not be
among them, since it would not survive a fork.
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

from corruptbench.executors import worker
from corruptbench.executors.processes import descendants, end, is_alive, temporary_folder
from corruptbench.keys.installation import loaded

_POLL_SECONDS = 0.2
_LONGEST_REQUEST = 1 << 16
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Child(NamedTuple):
    process: psutil.Process
    folder: str


def main(preload: str) -> None:
    os.dup2(2, 1)
    for number in _STOP_SIGNALS:  # a job scheduler signals every process, and we must end last
        signal.signal(number, signal.SIG_IGN)
    _preload(preload.split())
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
            message, descriptors, *_ = socket.recv_fds(control, _LONGEST_REQUEST, 2)
            if not message:
                return
            _preload(message.decode().split())
            pipe, lifeline = (socket.socket(fileno=number) for number in descriptors)
            folder = temporary_folder()
            if (pid := os.fork()) == 0:
                for unused in (control, lifeline, *children):
                    unused.close()
                _work(pipe, folder)
            pipe.close()
            children[lifeline] = _Child(psutil.Process(pid), folder)


def _preload(modules: list[str]) -> None:
    for module in modules:
        with suppress(Exception):  # the task that needs it will say what is wrong
            import_module(module)
    loaded()  # reads each source now, before anyone can edit it
    gc.freeze()  # or each worker's first collection would copy every page


def _work(pipe: socket.socket, folder: str) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)  # stdin, the lowest free number
        pipe.set_inheritable(False)
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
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
