"""A paper's figures, and the known gaps between them and ours."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from annotated_types import Ge, Gt, Le

from corruptbench.config.kinds import under
from corruptbench.errors import unknown
from corruptbench.settings import NonNegative, SettingError, validate

Percent = Annotated[float, Ge(0), Le(100)]
Points = Annotated[float, Gt(0), Le(100)]


@dataclass(frozen=True)
class Gap:
    """Why our figure lies at most so many points `below`, or `above`, the published one."""

    cause: str
    below: Points | None = None
    above: Points | None = None

    def covers(self, difference: float) -> bool:
        """`difference` is our figure less the published one."""
        if self.below is not None:
            return -self.below <= difference <= 0
        return 0 < difference <= (self.above or 0)

    def extent(self) -> str:
        return f"at most {self.below or self.above:g} points {'below' if self.below else 'above'}"


@dataclass(frozen=True)
class Published:
    source: str = "the published table"
    accuracy: dict[str, dict[str, Percent]] = field(default_factory=dict)
    tolerance: NonNegative = 3.0
    gaps: dict[str, dict[str, Any]] = field(default_factory=dict)  # each a `Gap`, once built
    not_comparable: str | None = None  # how the data or protocol differs

    def figure(self, row: str, column: str) -> float | None:
        return self.accuracy.get(row, {}).get(column)

    def gap(self, row: str, column: str) -> Gap | None:
        return self.gaps.get(row, {}).get(column)


def build_published(
    given: Mapping[str, Any],
    rows: Collection[str],
    columns: Collection[str],
    departure: str | None = None,
) -> Published:
    """`rows` and `columns` are the table's labels; `departure` is how the data is not standard."""
    published = Published(**validate(Published, given))
    for key, table in (("accuracy", published.accuracy), ("gaps", published.gaps)):
        for row, cells in table.items():
            if row not in rows:
                raise SettingError((key, row), unknown("row", row, rows))
            for column in cells:
                if column not in columns:
                    raise SettingError((key, row, column), unknown("column", column, columns))
    gaps = {
        row: {column: _gap(published, row, column) for column in cells}
        for row, cells in published.gaps.items()
    }
    reason = published.not_comparable or (departure if published.accuracy else None)
    return replace(published, gaps=gaps, not_comparable=reason)


def _gap(published: Published, row: str, column: str) -> Gap:
    path, given = ("gaps", row, column), published.gaps[row][column]
    if not isinstance(given, dict):
        example = "{below: POINTS, cause: YOUR SENTENCE}"
        raise SettingError(path, f"a gap needs a bound: write {example}, or the same with `above`")
    with under(*path):
        gap = Gap(**validate(Gap, given))
    if published.figure(row, column) is None or not gap.cause.strip():
        raise SettingError(path, "a gap needs a published figure and a cause")
    if (gap.below is None) == (gap.above is None):
        raise SettingError(path, "a gap needs either `below: POINTS` or `above: POINTS`")
    return gap
