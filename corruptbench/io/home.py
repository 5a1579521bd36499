"""Where the cache lies."""

import logging
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

log = logging.getLogger(__name__)


def cache_home() -> Path:
    if home := os.environ.get("CORRUPTBENCH_HOME"):
        return Path(home).expanduser()
    with suppress(OSError, RuntimeError):  # a home that cannot be written, or none
        if (usual := user_cache_path("corruptbench")).is_absolute():
            usual.mkdir(parents=True, exist_ok=True)
            return usual
    return Path(_temporary_home().name)


@cache
def _temporary_home() -> tempfile.TemporaryDirectory[str]:
    log.warning("the cache has no home, so nothing outlasts this command; set CORRUPTBENCH_HOME")
    return tempfile.TemporaryDirectory(prefix="corruptbench-cache-")
