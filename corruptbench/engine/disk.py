"""Saying how much disk a step will take, before it takes much."""

import logging
import shutil
from pathlib import Path

_WORTH_SAYING = 10**9  # bytes

log = logging.getLogger(__name__)


def announce_disk(what: str, size: int, folder: Path) -> None:
    if size > _WORTH_SAYING:
        existing = next(
            path for path in [folder.absolute(), *folder.absolute().parents] if path.exists()
        )
        free = shutil.disk_usage(existing).free
        message = "%s will take about %.1f GB in %s, which has %.1f GB free"
        log.warning(message, what, size / 1e9, folder, free / 1e9)
