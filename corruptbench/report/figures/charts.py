"""Line charts as strokes and labels. The page draws them as SVG, and severity.png with Pillow."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from corruptbench.config.schema import Config, Row
from corruptbench.images import Array
from corruptbench.report.analysis.breaking import breaking_level
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.rejection import Ranking
from corruptbench.report.analysis.summary import by_series
from corruptbench.report.figures.canvas import shortened
from corruptbench.report.text.wording import TOLD_MARK, share_of

# Okabe and Ito's palette without its yellow, then three of Tol's.
COLOURS = (
    *("#0072b2", "#d99400", "#009e73", "#cc79a7", "#d55e00"),
    *("#1c2128", "#56b4e9", "#882255", "#999933", "#332288"),
)
# Regular polygons: the number of corners, and the first one's angle in degrees.
_MARKERS = ((10, 0), (4, 45), (3, -90), (4, 0), (3, 90), (3, 180), (3, 0))
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 300, 28, 292, 10, 170  # the chart's width, and the plot's edges
TEXT_SIZE, _CHARACTER, _TEXT_LINE = 10, 6.2, 13
_MOST_TICK_LINES = 3


class Stroke(NamedTuple):
    column: int | None  # gives the colour; None for grey
    paths: list[Array]  # each (points, 2)
    width: float = 1
    dashes: tuple[float, ...] = ()  # the lengths of a dash and of a gap
    fill: str = "none"  # or "solid", or "hollow" for the paper's colour


class Label(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str = "middle"  # or "end"


class Chart(NamedTuple):
    heading: str
    rules: list[float]  # the heights of the grid lines
    labels: list[Label]
    strokes: list[Stroke]

    @property
    def height(self) -> float:
        return max(label.y for label in self.labels) + _TEXT_LINE


def severity_charts(config: Config, cells: Cells) -> list[Chart]:
    """One for each corruption, from the first clean row on. All have the same scale."""
    clean = [row for row in config.rows if not row.kinds]
    series = {name: clean[:1] + rows for name, rows in by_series(config).items()} or {"": clean}
    marks = [v for c in cells.values() for v in (c.ci_low, c.published) if v is not None]
    lowest = _floor(min([*marks, *_breaking_levels(config, cells).values()], default=0))
    return [_severity_chart(name, rows, config, cells, lowest) for name, rows in series.items()]


def severity_legend(config: Config, cells: Cells) -> list[tuple[str, list[Stroke]]]:
    entries = [(column.label, key(place)) for place, column in enumerate(config.columns)]
    if _breaking_levels(config, cells):
        label = f"breaks: {share_of(config.breaks_below)} its clean accuracy"
        entries.append((label, [_level(None, np.array([[-13, 0], [13, 0]]))]))
    if any(cell.told for cell in cells.values()):
        entries.append((f"{TOLD_MARK} told the damage", [_rings(None, np.zeros((1, 2)))]))
    if any(cell.published is not None for cell in cells.values()):
        label = "published" + ", not comparable" * bool(config.published.not_comparable)
        entries.append((label, key(None, published=True)))
    return entries


def key(column: int | None, published: bool = False) -> list[Stroke]:
    """A legend's sample of a line, around (0, 0)."""
    return _line(column, np.array([[-13, 0], [0, 0], [13, 0]]), published, marked=[1])


def rejection_chart(heading: str, rankings: Sequence[Ranking | None]) -> Chart:
    curves = {c: 100 * r.curve() for c, r in enumerate(rankings) if r}
    lowest = _floor(min(curve[:, 1].min() for curve in curves.values()))
    strokes = []
    for column, curve in curves.items():
        points = np.column_stack([_x(curve[:, 0] / 100), _y(curve[:, 1], lowest)])
        strokes += _line(column, points, marked=[0, -1])
    labels = [Label(_x(share / 100), BOTTOM + 14, str(share)) for share in range(0, 101, 20)]
    labels.append(Label(_x(0.5), BOTTOM + 30, "images kept, %"))
    return _with_grid(heading, labels, strokes, lowest)


def _severity_chart(
    heading: str, rows: list[Row], config: Config, cells: Cells, lowest: float
) -> Chart:
    step, count = (RIGHT - LEFT) / len(rows), len(config.columns)
    ticks, strokes = LEFT + step * (np.arange(len(rows)) + 0.5), []
    for place, level in _breaking_levels(config, cells).items():
        ends = np.column_stack([[LEFT, RIGHT], _y(np.full(2, level), lowest)])
        strokes.append(_level(place, ends))
    for place, column in enumerate(config.columns):
        own = [cells[row.label, column.label] for row in rows]
        figures = np.array([(c.accuracy, c.ci_low, c.ci_high, c.published) for c in own], float)
        # Side by side, so that equal figures do not hide each other.
        x = ticks + (place - (count - 1) / 2) * min(2.5, 0.35 * step / count)
        points, low, high, published = (np.column_stack([x, y]) for y in _y(figures.T, lowest))
        strokes.append(Stroke(place, _finite(np.stack([low, high], axis=1))))
        strokes += _line(place, published, published=True) + _line(place, points)
        strokes.append(_rings(place, points[[cell.told for cell in own]]))
    texts = [row.label.removeprefix(f"{row.series} ") for row in rows]
    # Labels that are too wide for their tick take turns on several lines.
    lines = min(_MOST_TICK_LINES, math.ceil((max(map(len, texts)) + 1) * _CHARACTER / step))
    letters = max(3, int(min(lines * step, step + 2 * LEFT) / _CHARACTER) - 1)
    labels = [
        Label(x, BOTTOM + 14 + place % lines * _TEXT_LINE, shortened(text, letters))
        for place, (x, text) in enumerate(zip(ticks, texts, strict=True))
    ]
    return _with_grid(heading, labels, strokes, lowest)


def _with_grid(heading: str, labels: list[Label], strokes: list[Stroke], lowest: float) -> Chart:
    levels = np.arange(100, lowest - 1, -2 if lowest >= 90 else -10 if lowest >= 30 else -20)
    rules = _y(levels, lowest).tolist()
    up = [Label(LEFT - 4, y, f"{level:g}", "end") for y, level in zip(rules, levels, strict=True)]
    return Chart(heading, rules, up + labels, [stroke for stroke in strokes if stroke.paths])


def _line(
    column: int | None, points: Array, published: bool = False, marked: list[int] | None = None
) -> list[Stroke]:
    """A line that breaks at each NaN, and its markers. It is dashed once the colours repeat."""
    pieces = np.split(points, np.flatnonzero(np.diff(np.isnan(points[:, 1]))) + 1)
    corners, angle = _MARKERS[(column or 0) % len(_MARKERS)]
    markers = _polygons(points[marked or slice(None)], corners, 2 + 4 / corners, angle)
    dashes = (1, 2.5) if published else (6, 3) if (column or 0) >= len(COLOURS) else ()
    return [
        Stroke(column, _finite(pieces), 0.8 if published else 1.4, dashes),
        Stroke(column, markers, 0.8, fill="hollow" if published else "solid"),
    ]


def _breaking_levels(config: Config, cells: Cells) -> dict[int, float]:
    levels = (breaking_level(config, cells, column.label) for column in config.columns)
    return {place: level for place, level in enumerate(levels) if level is not None}


def _level(column: int | None, ends: Array) -> Stroke:
    """Each column's dashes have their own length, so that equal levels both show."""
    return Stroke(column, [ends], 0.7, (4 + (column or 0) % 3, 3))


def _rings(column: int | None, points: Array) -> Stroke:
    return Stroke(column, _polygons(points, 16, 5.5), 0.8)


def _polygons(centres: Array, corners: int, radius: float, angle: float = 0) -> list[Array]:
    angles = np.radians(angle + np.linspace(0, 360, corners + 1))
    return _finite(centres[:, None] + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def _finite(paths: Array | list[Array]) -> list[Array]:
    return [path for path in paths if np.isfinite(path).all()]


def _floor(accuracy: float) -> float:
    return min(90, accuracy // 10 * 10)


def _x(share: Any) -> Any:
    return LEFT + (RIGHT - LEFT) * share


def _y(percents: Array, lowest: float) -> Array:
    return TOP + (BOTTOM - TOP) * (100 - percents) / (100 - lowest)
