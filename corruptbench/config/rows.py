"""An entry of `corruptions` as a row."""

from typing import Any

from corruptbench.config.corruptions import STORED, build_corruption
from corruptbench.config.document import Text
from corruptbench.config.kinds import build_settings, split_kind
from corruptbench.config.schema import Row
from corruptbench.datasets.stored import Stored
from corruptbench.settings import SettingError


def build_row(label: str, spec: Any) -> Row:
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
