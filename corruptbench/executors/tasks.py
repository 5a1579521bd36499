"""The executors' protocol: tasks go in, and results or failures come out."""

import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from corruptbench.errors import InputError
from corruptbench.executors.one_thread import keep_to_one_thread
from corruptbench.keys.installation import PACKAGE, difference_from
from corruptbench.plugins.private_copy import FOLDER_PREFIX
from corruptbench.plugins.reads import take_unkeyed

FEWER_JOBS = "use fewer --jobs, since each worker holds its own copy of a model"


@dataclass(frozen=True)
class Task:
    """`function(shared, *arguments)`. Consecutive tasks with one `shared` send it only once."""

    info: Any  # stays with the driver
    function: Callable[..., Any]
    shared: Any
    arguments: tuple[Any, ...]


class Failure(NamedTuple):
    cause: str


class Unkeyed(NamedTuple):
    """A result that rests on a file which no key covers, so it must not be stored."""

    result: Any
    file: str


class Executor(Protocol):
    shares_disk: bool  # whether a worker can open the driver's files

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Any]]:
        """Give each task with its result or its `Failure`. Only a few are drawn ahead."""

    def running(self) -> list[tuple[Task, float]]:
        """The unfinished tasks, each with the `time.monotonic()` at which it was handed over."""

    def close(self) -> None: ...


def perform(
    function: Callable[..., Any], shared: Any, arguments: tuple[Any, ...], driver: dict[str, str]
) -> Any:
    """Run a task on a worker. `driver` is the installation that the worker must match."""
    keep_to_one_thread()
    warnings.formatwarning = lambda message, *rest, **more: f"warning: {message}\n"
    result = attempt(function, shared, arguments)
    if (file := take_unkeyed()) and not isinstance(result, Failure):
        result = Unkeyed(result, file)
    # Afterwards, since only what the task has imported matters.
    return Failure(cause) if (cause := difference_from(driver)) else result


def attempt(function: Callable[..., Any], shared: Any, arguments: tuple[Any, ...]) -> Any:
    """The task's result, or its `Failure`."""
    try:
        return function(shared, *arguments)
    except InputError as error:
        return Failure(str(error))
    except (Exception, SystemExit) as error:
        name = type(error).__name__  # PyTorch's, for a full GPU, is OutOfMemoryError
        advice = f"; {FEWER_JOBS}" if name.endswith("MemoryError") else ""
        return Failure(f"{name}: {error}{_where(error)}{advice}")


def _where(error: BaseException) -> str:
    """The innermost line of the user's own code; failing that, of ours."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if FOLDER_PREFIX in f.filename]
    ours = [f for f in frames if Path(f.filename).is_relative_to(PACKAGE)]
    frame = (theirs or ours or frames)[-1]
    return f" ({Path(frame.filename).name}:{frame.lineno})"
