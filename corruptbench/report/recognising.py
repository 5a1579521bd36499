"""Knowing a report by its content, where its folder has no list of what we wrote.

Releases before 0.2 kept no list, and a copy or a clone may lack it.
"""

import base64
import csv
import json
import re
from contextlib import suppress
from pathlib import Path

from corruptbench.report.analysis.cells import Cell
from corruptbench.report.figures.canvas import is_our_figure

_CELLS_START = "corruption,method,accuracy,ci_low,ci_high,n,published,verdict,ms_per_image,told,"
_PATTERNS = {
    "provenance.json": rb"",
    "cells.csv": _CELLS_START.encode(),
    "summary.csv": rb"group,name,method,value,ci_low,ci_high,",
    "summary.json": rb'(?s)\{\n  "methods": .*"breaks_at": .*"comparisons": ',
    "predictions.csv.gz": rb"\x1f\x8b\x08\x08\0{4}..predictions\.csv\0",
    "table.csv": rb"corruption,",
    "table.md": rb"(?s)# .*\nPercent of the test images labelled correctly",
    "table.tex": rb"(?s)% Needs \\usepackage.*Percent of the test images labelled correctly",
    "report.html": rb"(?s)<!DOCTYPE html>.*<dd>corruptbench \d.*</html>\s*\Z",
}


def is_cells_file(path: Path) -> bool:
    """Whether it is a cells.csv, as expected figures are too, with no line or column added."""
    with suppress(csv.Error), path.open(encoding="utf-8", errors="replace", newline="") as stream:
        header, *lines = csv.reader(stream)
        is_known = ",".join(header).startswith(_CELLS_START) and set(header) <= set(Cell._fields)
        return is_known and all(len(line) == len(header) for line in lines)
    return False


def report_files(folder: Path) -> list[Path]:
    found = [path for path in (folder / "figures").glob("*.png") if is_our_figure(path)]
    try:
        versions = json.loads(_content(folder / "provenance.json"))["versions"]
        stamp = ", code {code}".format(**versions).encode()
    except (ValueError, LookupError, TypeError):
        return found
    # The page offers the tables for download, which shows whether they have been edited since.
    page = _content(folder / "report.html")
    offers = re.findall(rb'download="([\w.]+)" href="[^,]*,([^"]*)"', page) if stamp in page else []
    originals = {name.decode(): content for name, content in offers}
    for name, pattern in _PATTERNS.items():
        content = _content(folder / name)
        is_edited = name in originals and originals[name] != base64.b64encode(content)
        if content and re.match(pattern, content) and not is_edited:
            found.append(folder / name)
    return found


def _content(path: Path) -> bytes:
    """With the line ends that we write, whatever git has made of them."""
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes().replace(b"\r\n", b"\n")
    return b""
