"""Lines of UTF-8 text, plain or compressed."""

import bz2
import gzip
from collections.abc import Generator
from pathlib import Path
from typing import Any

from corruptbench.errors import InputError
from corruptbench.formats.limits import MOST_LINE_CHARACTERS

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}


def lines_of(path: Path) -> Generator[str]:
    opener = _OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding="utf-8-sig") as stream:
            while line := stream.readline(MOST_LINE_CHARACTERS + 1):
                if len(line) > MOST_LINE_CHARACTERS:
                    cause = f"a line is past the limit of {MOST_LINE_CHARACTERS:,} characters"
                    raise InputError(f"{path}: {cause}")
                yield line
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text ({error.reason}); save it as UTF-8") from None
