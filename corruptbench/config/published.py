"""A paper's figures, and the known gaps between them and ours."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from annotated_types import Ge, Gt, Le

from corruptbench.errors import unknown
from corruptbench.settings import NonNegative, SettingError, validate

Percent = Annotated[float, Ge(0), Le(100)]
Points = Annotated[float, Gt(0), Le(100)]


@dataclass(frozen=True)
class Gap:
    """Why our figure lies at most so many points `below`, or `above`, the published one.

    A gap that is only a sentence has neither, so only the expected figures hold its cell.
    """

    cause: str
    below: Points | None = None
    above: Points | None = None

    @property
    def is_bounded(self) -> bool:
        return self.below is not None or self.above is not None

    def covers(self, difference: float) -> bool:
        """`difference` is our figure less the published one."""
        if self.below is not None:
            return -self.below <= difference <= 0
        return self.above is None or 0 < difference <= self.above

    def extent(self) -> str:
        """Of a bounded gap."""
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

    def unbounded_gaps(self) -> list[tuple[str, str]]:
        """By row and column."""
        return [(r, c) for r, gaps in self.gaps.items() for c in gaps if not gaps[c].is_bounded]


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
    try:
        gap = Gap(**validate(Gap, given if isinstance(given, dict) else {"cause": given}))
    except SettingError as error:
        raise SettingError((*path, *error.path), error.cause) from None
    if published.figure(row, column) is None or not gap.cause.strip():
        raise SettingError(path, "a gap needs a published figure and a cause")
    if isinstance(given, dict) and (gap.below is None) == (gap.above is None):
        raise SettingError(path, "a gap needs either `below: POINTS` or `above: POINTS`")
    return gap
