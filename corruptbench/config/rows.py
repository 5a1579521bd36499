"""An entry of `corruptions` as rows."""

from dataclasses import replace
from typing import Any

from corruptbench.config.corruptions import STORED, build_corruption
from corruptbench.config.document import Text
from corruptbench.config.kinds import build_settings, split_kind
from corruptbench.config.schema import Row
from corruptbench.config.sweeps import sweep
from corruptbench.datasets.stored import Stored
from corruptbench.settings import SettingError


def build_rows(label: str, spec: Any) -> list[Row]:
    """One row; or one for each of a list of strengths, as the severities of one corruption."""
    rows = [_build_row(f"{label} {value}", one) for value, one in sweep(spec)]
    is_graded = len({row.severity for row in rows} - {None}) == len(rows)
    return [
        replace(row, series=str(label), severity=row.severity if is_graded else rank)
        for rank, row in enumerate(rows, start=1)
    ] or [_build_row(label, spec)]


def _build_row(label: str, spec: Any) -> Row:
    kind, settings = split_kind(spec)
    if not isinstance(family := settings.pop("family", None), Text | None):
        raise SettingError(("family",), "should be a name")
    label, named = str(label), family and str(family)
    if kind == STORED:
        stored = build_settings(Stored, settings)
        return Row(label, stored, (STORED,), named or label, named, names_family=bool(named))
    source, kinds = build_corruption({"kind": kind, **settings})
    if named:
        return Row(label, source, kinds, named, named, names_family=True)
    variant = ", ".join(word for step in source.leaves for word in step.variant)
    series = " + ".join(kinds) + (f" ({variant})" if variant else "")
    return Row(label, source, kinds, series, source.family, source.level)
