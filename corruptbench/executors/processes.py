"""Starting a worker process, and ending it with all that it started.

`multiprocessing` would import the caller's `__main__` again, put the working folder on the import
path, and name a socket under TMPDIR, whose length is limited.
"""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Protocol

import psutil

from corruptbench.errors import InputError
from corruptbench.executors.one_thread import ONE_THREAD
from corruptbench.keys.installation import PACKAGE

_GRACE_SECONDS = 1

# Loads this very package, whatever else of its name is on the import path.
_BOOTSTRAP = """\
import sys
entry, argument, home, *sys.path = sys.argv[1:]
import importlib.machinery, importlib.util
spec = importlib.machinery.PathFinder.find_spec("corruptbench", [home])
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
importlib.import_module(entry).main(argument)
"""


class Process(Protocol):
    requests: IO[bytes]
    replies: IO[bytes]

    def stop(self) -> int | None:
        """End it and its descendants, remove its temporary folder, and give its exit code."""


def start_process(preload: Sequence[str]) -> Process:
    # Windows has no fork, and on macOS the system's libraries do not survive one without exec.
    return Forked(preload) if sys.platform == "linux" else Spawned()


def start_early(preload: Sequence[str]) -> None:
    """Let the fork server do its imports while the driver does its own."""
    if sys.platform == "linux":
        _SERVER.start(preload)


def import_path() -> list[str]:
    """The driver's, with the standard library first, so that no user's file stands in for it."""
    standard = (sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED"))
    return sorted(map(str, sys.path), key=lambda entry: entry not in standard)


def temporary_folder() -> str:
    return tempfile.mkdtemp(prefix="cb-")  # short, since a plug-in may name a socket in it


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def descendants(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return list(process.children(recursive=True))
    return []


def end(processes: list[psutil.Process]) -> None:
    """Ask first, which gives joblib and `multiprocessing` time to free their shared memory."""
    for request in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.Error):
                request(process)
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(map(is_alive, processes)) and time.monotonic() < deadline:
            time.sleep(0.002)


class Forked:
    """A child of the fork server, which ends it when `_lifeline` closes, even by a kill."""

    def __init__(self, preload: Sequence[str]) -> None:
        (self._pipe, their_pipe), (self._lifeline, their_lifeline) = _sockets(), _sockets()
        with their_pipe, their_lifeline:
            _SERVER.request(preload, [their_pipe.fileno(), their_lifeline.fileno()])
        self.requests: IO[bytes] = self._pipe.makefile("wb")
        self.replies: IO[bytes] = self._pipe.makefile("rb")

    def stop(self) -> int | None:
        code = b""
        with self._lifeline, suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
            code = self._lifeline.recv(16)
        with self._pipe, suppress(OSError):
            self._pipe.shutdown(socket.SHUT_RDWR)
        _close(self)
        return int(code) if code else None


class Spawned:
    """A new interpreter, where a fork is not safe."""

    def __init__(self) -> None:
        self._folder = temporary_folder()
        self._process = _python(
            "spawned",
            f"{os.getpid()} {self._folder}",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdin and self._process.stdout
        self.requests, self.replies = self._process.stdin, self._process.stdout
        self._handle = psutil.Process(self._process.pid)

    def stop(self) -> int | None:
        end([self._handle, *descendants(self._handle)])
        _close(self)
        shutil.rmtree(self._folder, ignore_errors=True)
        return self._process.wait()


class _ForkServer:
    """One for the life of the driver, so that a second run waits for no import."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._is_used = False
        atexit.register(self._stop)

    def start(self, preload: Sequence[str] = ()) -> tuple["subprocess.Popen[bytes]", socket.socket]:
        if self._running is None or self._running[0].poll() is not None:
            self._stop()
            ours, theirs = _sockets()
            with theirs:
                process = _python(
                    "fork_server", " ".join(preload), stdin=theirs, stdout=subprocess.DEVNULL
                )
            self._running, self._is_used = (process, ours), False
        return self._running

    def request(self, preload: Sequence[str], descriptors: list[int]) -> None:
        with self._lock:
            process, control = self.start()
            if not self._is_used and not control.recv(1):
                raise InputError(f"no worker process could start (exit code {process.wait()})")
            self._is_used = True
            socket.send_fds(control, [f"{' '.join(preload)} ".encode()], descriptors)

    def _stop(self) -> None:
        if self._running is not None:
            (process, control), self._running = self._running, None
            control.close()
            if not self._is_used:  # it has nothing to clear up, and may still be importing
                process.kill()
            with suppress(subprocess.TimeoutExpired):  # a fork of the driver may still hold it
                process.wait(_GRACE_SECONDS)


_SERVER = _ForkServer()


def _python(module: str, argument: str, **pipes: Any) -> "subprocess.Popen[bytes]":
    options = ["-P", *(f"-W{option}" for option in sys.warnoptions), "-c", _BOOTSTRAP]
    path = [entry for entry in import_path() if Path(entry).is_absolute()]
    arguments = [f"{__package__}.{module}", argument, str(PACKAGE.parent), *path]
    return subprocess.Popen(
        [sys.executable, *options, *arguments],
        env=os.environ | ONE_THREAD,
        # Ctrl-C is for the driver.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **pipes,
    )


def _sockets() -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair()
    for one in pair:
        one.setblocking(True)  # whatever default timeout the caller has set
    return pair


def _close(process: Process) -> None:
    for pipe in (process.requests, process.replies):
        with suppress(OSError):
            pipe.close()
