"""Predictions that were made elsewhere, as a column."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model
from corruptbench.errors import InputError, unknown
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.io.exports import Exported, exports_behind
from corruptbench.io.labels import NO_SUCH_CLASS, class_indices

_REQUIRED = ("corruption", "index", "label")


@dataclass(frozen=True)
class Imported(ColumnKind):
    """Predictions made elsewhere: a CSV of corruption, index, label and, if any, probability."""

    path: Path

    def prepare(self, domain: Domain, fetch: Fetch) -> ColumnKind:
        table = _read(self.path)
        lines = pd.DataFrame({"index": self._numbers(table["index"], 0, np.inf, whole=True)})
        lines["label"] = self._labels(table["label"], domain.classes.tolist())
        if "probability" in table and (table["probability"] != "").any():
            lines["error_probability"] = 1 - self._numbers(table["probability"], 0, 1, whole=False)
        draws = self._numbers(table["draw"], 1, np.inf, whole=True) if "draw" in table else 1
        cells = lines.assign(row=table["corruption"], draw=draws).groupby(["row", "draw"])
        exports = exports_behind(self.path, domain.classes.tolist())
        return _Table(self.path, dict(iter(cells)), exports)

    def _numbers(self, texts: pd.Series, low: float, high: float, whole: bool) -> pd.Series:
        numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
        good = numbers.between(low, high) & ((numbers % 1 == 0) | (not whole))
        if not good.all():
            line = good.idxmin()
            wanted = f"a whole number from {low}" if whole else f"from {low} to {high}"
            raise InputError(
                f"{self.path}:{line}: the {texts.name} {texts[line]!r} is not {wanted}"
            )
        return numbers

    def _labels(self, texts: pd.Series, classes: list[str]) -> pd.Series:
        labels = pd.Series(class_indices(texts.tolist(), classes), texts.index)
        if (labels == NO_SUCH_CLASS).any():
            line = (labels == NO_SUCH_CLASS).idxmax()
            cause = unknown("label", texts[line], classes) if texts[line] else "it has no label"
            raise InputError(f"{self.path}:{line}: {cause:.300}")
        return labels


def _read(path: Path) -> pd.DataFrame:
    """Text, indexed by line number."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            separator = max(",;\t", key=stream.readline().count)
            stream.seek(0)
            options = {"keep_default_na": False, "skip_blank_lines": False, "index_col": False}
            table = pd.read_csv(stream, sep=separator, dtype=str, skipinitialspace=True, **options)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: not a UTF-8 CSV file ({str(error).strip()})") from None
    table = table.rename(columns=lambda name: name.strip().lower()).fillna("")
    if absent := [name for name in _REQUIRED if name not in table]:
        raise InputError(
            f"{path}: the first line has no column {absent[0]!r}; it needs {', '.join(_REQUIRED)}"
        )
    table = table.apply(lambda texts: texts.str.strip().str.normalize("NFC"))
    return table.set_axis(table.index + 2).loc[lambda rows: (rows != "").any(axis=1)]


@dataclass(frozen=True)
class _Table(ColumnKind):
    path: Path
    cells: dict[Any, pd.DataFrame] = field(repr=False)  # by row and draw, from 1
    exports: list[Exported]

    def for_row(self, label: str, draw: int, positions: Array, recipe: str) -> ColumnKind:
        lines = self.cells.get((label, draw + 1), self.cells.get((f"'{label}", draw + 1)))
        what = f"the row {label!r}" + (f", draw {draw + 1}" if draw else "")
        if lines is None:
            rows = ", ".join(dict.fromkeys(repr(row) for row, _ in self.cells)) or "none"
            hint = "with `repeats`, add a column `draw`" if draw else f"it has {rows:.200}"
            raise InputError(f"{self.path}: no line for {what}; {hint}")
        indices = lines["index"].astype(int)
        if len(absent := np.setdiff1d(positions, indices)):
            others = f", nor for {len(absent) - 1:,} more" if len(absent) > 1 else ""
            raise InputError(
                f"{self.path}: the line for index {absent[0]} of {what} is missing{others}; "
                "indices count from 0"
            )
        for fault, cause in (
            (indices.duplicated(), "is given twice"),
            (
                ~indices.isin(positions),
                f"is none of its {len(positions):,} test images; is `test_limit` the export's?",
            ),
        ):
            if fault.any():
                line = fault.idxmax()
                raise InputError(f"{self.path}:{line}: index {indices[line]} of {what} {cause}")
        exported = {row.recipe: row.folder for row in self.exports if row.label == label}
        if exported and recipe not in exported:
            raise InputError(
                f"{self.path}: {what} has changed since the export that it was made from "
                f"({exported.popitem()[1]}); run `corrupt --export` again, and label the new images"
            )
        lines = lines.sort_values("index")
        error_probability = (
            lines["error_probability"].to_numpy(float) if "error_probability" in lines else None
        )
        return _Answers(positions, lines["label"].to_numpy(int), error_probability)


@dataclass(frozen=True)
class _Answers(ColumnKind, Model):
    positions: Array
    labels: Array
    error_probability: Array | None

    is_timed = False

    @property
    def takes_nan(self) -> bool:
        return True

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        return self

    def label(self, chunk: Chunk) -> Answer:
        rows = np.searchsorted(self.positions, chunk.positions)
        return Answer(
            self.labels[rows],
            None if self.error_probability is None else self.error_probability[rows],
        )
