"""Pairing a repaired column with the same column without its repair."""

from dataclasses import replace

from corruptbench.config.schema import Column, Config


def unrepaired(config: Config, column: Column) -> Column | None:
    twins = (c for c in config.columns if replace(column, label=c.label, repair=None) == c)
    return next(twins, None) if column.repair else None
