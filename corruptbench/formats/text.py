"""Lines of UTF-8 text, plain or compressed."""

import bz2
import gzip
import re
import zlib
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from corruptbench.errors import InputError
from corruptbench.formats.limits import MOST_LINE_CHARACTERS

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}


def looks_like_libsvm(path: Path) -> bool:
    return _starts_with_a_line(path, r"\s*[^\s,;]+\s+(qid|\d+):")


def looks_like_a_table(path: Path) -> bool:
    has_cells = _starts_with_a_line(path, r"(?!#)(?=.*\d)\s*\S+?[,;| \t]+\S")
    return has_cells and not looks_like_libsvm(path)


def _starts_with_a_line(path: Path, pattern: str) -> bool:
    """The file may be in any format, and its faults are reported when it is read."""
    with suppress(OSError, EOFError, ValueError, zlib.error), closing(lines_of(path)) as lines:
        return any(re.match(pattern, line) for line in islice(lines, 100))
    return False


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
