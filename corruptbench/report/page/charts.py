"""Line charts as SVG paths, which follow the page's width, colours and fonts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corruptbench.config.schema import Config
from corruptbench.images import Array
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.rejection import Ranking
from corruptbench.report.analysis.severity import Panel, lowest_level, offset, panels

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 300, 34, 288, 10, 170  # the plot's edges, in the SVG's units
_CHARACTER, _LONGEST_TICK = 6.5, 12
# Each is drawn from its centre.
_MARKERS = (
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0",
    "m-2.7 -2.7h5.4v5.4h-5.4z",
    "m0 -3.6l3.4 6h-6.8z",
    "m0 -3.8l3.8 3.8l-3.8 3.8l-3.8 -3.8z",
    "m0 3.6l3.4 -6h-6.8z",
    "m-3.6 0l6 3.4v-6.8z",
    "m3.6 0l-6 3.4v-6.8z",
)
RING = "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0 -12 0"


class Stroke(NamedTuple):
    column: int
    style: str  # a CSS class
    path: str


class Chart(NamedTuple):
    heading: str
    across: list[tuple[int, str]]  # each tick's place and text
    up: list[tuple[int, str]]
    strokes: list[Stroke]
    axis: str = ""  # what runs across

    @property
    def slanted(self) -> bool:
        widest = _CHARACTER * max(len(text) for _, text in self.across)
        return widest > (RIGHT - LEFT) / len(self.across)


def marker(column: int) -> str:
    return _MARKERS[column % len(_MARKERS)]


def severity_charts(config: Config, cells: Cells) -> list[Chart]:
    lowest = lowest_level(cells)
    return [_severity_chart(panel, lowest) for panel in panels(config, cells)]


def rejection_chart(heading: str, rankings: Sequence[Ranking | None]) -> Chart:
    curves = {c: 100 * np.array(r.curve()).T for c, r in enumerate(rankings) if r}
    lowest = min(90, min(accuracy.min() for _, accuracy in curves.values()) // 10 * 10)
    strokes = []
    for column, (kept, accuracy) in curves.items():
        x, y = _across(kept, 0, 100), _up(accuracy, lowest)
        strokes.append(Stroke(column, "line", _joined(x, y)))
        strokes.append(Stroke(column, "point", _stamped(x[[0, -1]], y[[0, -1]], marker(column))))
    shares = np.arange(0, 101, 20)
    ticks = [(round(x), str(s)) for x, s in zip(_across(shares, 0, 100), shares, strict=True)]
    return Chart(heading, ticks, _levels(lowest), strokes, "images kept, %")


def _severity_chart(panel: Panel, lowest: float) -> Chart:
    places, ends = np.arange(len(panel.ticks)), (-0.4, len(panel.ticks) - 0.6)
    strokes = []
    for column, line in enumerate(panel.lines):
        x = _across(places + offset(column, len(panel.lines)), *ends)
        y, low, high, published = (_up(figures, lowest) for figures in line[:4])
        paths = {
            "bar": "".join(_joined(x[[i, i]], np.array([low[i], high[i]])) for i in places),
            "line published": _joined(x, published),
            "point published": _stamped(x, published, marker(column)),
            "line": _joined(x, y),
            "point": _stamped(x, y, marker(column)),
            "ring": _stamped(x[line.told], y[line.told], RING),
        }
        strokes += [Stroke(column, style, path) for style, path in paths.items() if path]
    texts = [t if len(t) <= _LONGEST_TICK else f"{t[:5]}…{t[-6:]}" for t in panel.ticks]
    ticks = [(round(x), text) for x, text in zip(_across(places, *ends), texts, strict=True)]
    return Chart(panel.heading, ticks, _levels(lowest), strokes)


def _levels(lowest: float) -> list[tuple[int, str]]:
    step = 2 if lowest >= 90 else 10 if lowest >= 40 else 20
    levels = np.arange(100, lowest - 1, -step)
    return [(round(y), f"{level:g}") for y, level in zip(_up(levels, lowest), levels, strict=True)]


def _across(values: Array, start: float, end: float) -> Array:
    return LEFT + (RIGHT - LEFT) * (values - start) / (end - start)


def _up(percents: Array, lowest: float) -> Array:
    return TOP + (BOTTOM - TOP) * (100 - percents) / (100 - lowest)


def _joined(x: Array, y: Array) -> str:
    """A line through the points, broken at a NaN."""
    after_a_break = np.isnan([np.nan, *y[:-1]])
    points = zip(after_a_break, x, y, strict=True)
    return "".join(
        f"{'M' if new else 'L'}{a:.1f} {b:.1f}" for new, a, b in points if not np.isnan(b)
    )


def _stamped(x: Array, y: Array, shape: str) -> str:
    return "".join(f"M{a:.1f} {b:.1f}{shape}" for a, b in zip(x, y, strict=True) if not np.isnan(b))
