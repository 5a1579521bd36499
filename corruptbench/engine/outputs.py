"""The driver's side of the cache: what tasks gave back, and which of them failed."""

import logging
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from corruptbench.engine.work import Unopened
from corruptbench.errors import InputError
from corruptbench.executors.tasks import Failure, Unkeyed
from corruptbench.store.cache import Cache, Entry

_UNKEYED = (
    "%s is computed anew by every `run`, since a plug-in read %s; to cache it, put that file "
    "beside the config and list it under `depends`"
)

log = logging.getLogger(__name__)


class TaskInfo(NamedTuple):
    """What the driver remembers of a task."""

    entry: Entry
    about: str
    stored: bool = True  # or else the result lives for this run only
    model: tuple[str, str] = ("", "")  # the key and label of the model that it opens
    images: int = 1  # its weight in the progress bar


@dataclass
class Outputs:
    cache: Cache
    table: str  # its name, for the entries' headers
    strict: bool = False  # whether the first failure ends the run
    failures: dict[Entry | str, str] = field(default_factory=dict)  # never cached
    unkeyed: dict[Entry, str] = field(default_factory=dict)  # with the file that each rests on
    _in_memory: dict[Entry, Any] = field(default_factory=dict)

    def keep(self, info: TaskInfo, result: Any) -> None:
        if isinstance(result, Unkeyed):
            if result.file not in self.unkeyed.values():
                log.warning(_UNKEYED, info.about, result.file)
            self.unkeyed[info.entry] = result.file
            self.keep(info._replace(stored=False), result.result)
        elif isinstance(result, Unopened):
            self.fail(*info.model, result.cause)
        elif isinstance(result, Failure):
            self.fail(info.entry, info.about, result.cause)
        else:
            if info.stored:
                self.cache.write(info.entry, result, f"{self.table}: {info.about}")
            if not info.stored or info.entry.shelf == "predictions":
                self._in_memory[info.entry] = result

    def fail(self, name: Entry | str, about: str, cause: str) -> None:
        message = f"{about} failed: {cause}"
        if self.strict:
            raise InputError(message)
        if message not in self.failures.values():
            log.error("%s", message)
        self.failures[name] = message

    def answer(self, entry: Entry, kind: Any) -> Any | None:
        """An output of inference. It is read once, since a warm run does little else."""
        if self._in_memory.get(entry) is None:
            self._in_memory[entry] = self.cache.read(entry, kind)
        return self._in_memory[entry]

    def part(self, entry: Entry, kind: Any) -> Any | None:
        return self._in_memory[entry] if entry in self._in_memory else self.cache.read(entry, kind)
