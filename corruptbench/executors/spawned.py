"""A worker that is a new interpreter. With no fork server to clear up, it watches the driver."""

import os
import shutil
import threading
import time

import psutil

from corruptbench.executors.processes import descendants, end, is_alive
from corruptbench.executors.worker import serve

_POLL_SECONDS = 0.2


def main(argument: str) -> None:
    driver, folder = argument.split(" ", 1)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        threading.Thread(
            target=_leave_after, args=(psutil.Process(int(driver)), folder), daemon=True
        ).start()
        serve(requests, replies, folder)
    finally:
        _leave(folder)


def _leave_after(driver: psutil.Process, folder: str) -> None:
    while is_alive(driver):
        time.sleep(_POLL_SECONDS)
    _leave(folder)


def _leave(folder: str) -> None:
    end(descendants(psutil.Process()))
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
