"""What a repair bought: a repaired column beside the same column without it."""

from typing import Any

from corruptbench.config.schema import Column, Config
from corruptbench.settings import settings_of


def unrepaired(config: Config, column: Column) -> Column | None:
    """The column that differs from this one only by having no repair."""
    plain = (other for other in config.columns if column.repair and not other.repair)
    return next((other for other in plain if _identity(other) == _identity(column)), None)


def _identity(column: Column) -> tuple[Any, ...]:
    estimator = getattr(column.method, "estimator", None)  # which compares by identity
    method = column.method if estimator is None else settings_of(estimator)
    return column.kind, method, column.augment, column.augment_rule
