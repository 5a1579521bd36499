"""Makes OpenCV safe in a forked process, such as a data loader's worker.

A fork copies OpenCV's thread pool without its threads, and now and then with a lock held: the child
hangs, or crashes when it resizes the pool. So the pool is stopped for the fork, and the child keeps
to one thread, which is what a worker should use anyway.
"""

import os
import threading

import cv2

_before_fork = threading.local()


def _stop_pool() -> None:
    _before_fork.threads = cv2.getNumThreads()
    cv2.setNumThreads(1)


def _restore_pool() -> None:
    cv2.setNumThreads(_before_fork.threads)


def make_opencv_safe_to_fork() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_stop_pool, after_in_parent=_restore_pool)
