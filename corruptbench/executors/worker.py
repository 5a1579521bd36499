"""A local worker: it takes on the driver's environment, then answers tasks one by one."""

import io
import os
import pickle
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import cloudpickle
import numpy as np

from corruptbench.executors.one_thread import ONE_THREAD
from corruptbench.executors.processes import import_path
from corruptbench.executors.tasks import Failure, perform
from corruptbench.keys.installation import installation


class Environment(NamedTuple):
    folder: Path
    variables: dict[str, str]
    import_path: list[str]
    installation: dict[str, str]

    @classmethod
    def of_driver(cls) -> "Environment":
        path = [str(Path(entry).absolute()) for entry in import_path()]
        return cls(Path.cwd(), dict(os.environ), path, installation())

    def adopt(self, temporary_folder: str) -> None:
        os.chdir(self.folder)
        sys.path[:] = self.import_path
        os.environ.clear()
        os.environ.update(self.variables | ONE_THREAD, TMPDIR=temporary_folder)
        tempfile.tempdir = temporary_folder
        # joblib's and Python's trackers are meant to free what a stopped worker leaves.
        filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
        os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))


class Reply(NamedTuple):
    result: Any
    is_last: bool = False


def serve(requests: IO[bytes], replies: IO[bytes], temporary_folder: str) -> None:
    sys.stdout = sys.stderr  # what a plug-in prints must not land among the results
    with suppress(EOFError, ConnectionError):
        driver: Environment = pickle.load(requests)
        driver.adopt(temporary_folder)
        shared = None
        while True:
            try:
                if pickle.load(requests):
                    shared = None  # two networks need not fit in memory at once
                    shared = pickle.load(requests)
                function, arguments = pickle.load(requests)
            except (EOFError, pickle.UnpicklingError):
                return
            except Exception as error:  # the rest of the request is unread, so the pipe is spoilt
                cause = f"a worker could not load it: {type(error).__name__}: {error}"
                send(Reply(Failure(cause), is_last=True), replies)
                return
            _reply(perform(function, shared, arguments, driver.installation), replies)
            del arguments


def send(message: Any, pipe: IO[bytes]) -> None:
    """Straight into the pipe, so that a large model is not copied on its way."""
    _Pickler(pipe, protocol=5).dump(message)
    pipe.flush()


def _reply(result: Any, replies: IO[bytes]) -> None:
    try:
        message = io.BytesIO()
        send(Reply(result), message)
    except Exception as error:
        send(Reply(Failure(f"its result could not be pickled: {error}")), replies)
    else:
        replies.write(message.getbuffer())
        replies.flush()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and not value.flags.writeable:
            return value.__reduce__()  # arrives writable, as compiled loops and PyTorch expect
        return super().reducer_override(value)
