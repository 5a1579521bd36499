"""Is the last model worse than the first?"""

from corruptbench.config.schema import Config, Row
from corruptbench.report.analysis.differences import LEVEL, compared
from corruptbench.report.analysis.repairs import unrepaired
from corruptbench.report.analysis.summary import scored_rows
from corruptbench.report.results import Results


def rows_of_mean(config: Config) -> list[Row]:
    return scored_rows(config) or list(config.rows)


def models_of(config: Config) -> list[str]:
    """The columns, less those that only add a repair to another."""
    return [column.label for column in config.columns if not unrepaired(config, column)]


def failed_gate(results: Results, max_drop: float) -> str | None:
    """Why the last model fails: its mean is, beyond chance, over `max_drop` under the first's."""
    models = models_of(results.config)
    first, last = models[0], models[-1]
    found = compared(results, rows_of_mean(results.config)).get((first, last))
    if found is None:
        return f"{last} cannot be held against {first}, since a cell has failed"
    if found.high >= -max_drop or found.p >= LEVEL:
        return None
    return (
        f"{last} is {-found.value:.1f} points under {first} ({-found.high:.1f} to "
        f"{-found.low:.1f}), which is more than the {max_drop:g} allowed"
    )
