"""Accuracy against severity: a panel for each kind of corruption, a line for each column."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from corruptbench.config.schema import Config, Row
from corruptbench.images import Array
from corruptbench.report.cells import Cells
from corruptbench.report.figures import canvas
from corruptbench.report.figures.canvas import BODY, HEADING, MARGIN, MUTED, RULE, SMALL, TITLE
from corruptbench.report.summary import TOLD_MARK, rows_by_kind

# Okabe and Ito's palette without its yellow, then three of Tol's. Markers differ too.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00"),
    *("#000000", "#56b4e9", "#882255", "#999933", "#332288"),
)
_MARKERS = "os^DvP<X>hp"
_DASHES = ("solid", "dashed", "dashdot")
_LEFT, _BETWEEN, _HEAD, _LEGEND_LINE, _LONGEST_LABEL = 96, 28, 44, 32, 300


def severity(config: Config, cells: Cells) -> canvas.Drawing:
    clean = [row for row in config.rows if not row.kinds]
    panels = {kind: clean[:1] + rows for kind, rows in rows_by_kind(config).items()} or {"": clean}
    across = min(len(panels), 4, max(3, math.ceil(math.sqrt(len(panels)))))
    across = 2 if len(panels) == 4 else across
    wide, tall = {1: (860, 540), 2: (520, 440)}.get(across, (420, 380))
    ticks = {kind: [_tick(row, kind) for row in rows] for kind, rows in panels.items()}
    slanted = {kind: _widest(t, SMALL) > wide / len(t) - 8 for kind, t in ticks.items()}
    foot = 48 + 0.6 * max(_widest(ticks[kind], SMALL) * slanted[kind] for kind in panels)

    width = _LEFT + across * (wide + _BETWEEN)
    entries = _legend_entries(config, cells)
    entry = _widest([label for label, _ in entries], BODY) + 4.5 * BODY
    legend_lines = math.ceil(len(entries) / max(1, (width - 2 * MARGIN) // entry))
    top, band = MARGIN + 40, _HEAD + tall + foot
    bottom = top + math.ceil(len(panels) / across) * band
    height = round(bottom + legend_lines * _LEGEND_LINE + MARGIN)
    figure = canvas.blank_figure(width, height)
    title = canvas.fitted(config.title, TITLE, (width - 2 * MARGIN) / 1.15)
    canvas.write(figure, MARGIN, MARGIN + 12, title, TITLE, weight="bold")

    limits = _limits(cells)
    for index, (kind, rows) in enumerate(panels.items()):
        x, y = _LEFT + index % across * (wide + _BETWEEN), top + index // across * band + _HEAD
        axes = figure.add_axes((x / width, 1 - (y + tall) / height, wide / width, tall / height))
        canvas.write(figure, x, y - 20, canvas.fitted(kind, HEADING, wide), HEADING)
        _plot(axes, config, cells, rows)
        _frame(axes, ticks[kind], slanted[kind], limits, first=index % across == 0)
    _legend(figure, entries, legend_lines, 1 - bottom / height)
    caption = "Accuracy against severity. Bars are 95% intervals."
    return canvas.finish(figure, "severity.png", caption)


def _plot(axes: Axes, config: Config, cells: Cells, rows: Sequence[Row]) -> None:
    count = len(config.columns)
    for index, column in enumerate(config.columns):
        line = [cells[row.label, column.label] for row in rows]
        values = [(c.accuracy, c.ci_low, c.ci_high, c.published) for c in line]
        accuracy, low, high, published = np.array(values, dtype=float).T
        # Side by side, so that equal accuracies do not hide each other.
        x = np.arange(len(rows)) + (index - (count - 1) / 2) * min(0.035, 0.35 / count)
        style = _style(index)
        axes.plot(_bars(x, x), _bars(low, high), color=style["color"], linewidth=2)
        axes.plot(x, accuracy, **style, zorder=3)
        if not np.isnan(published).all():
            axes.plot(x, published, **style | _PUBLISHED)


def _bars(starts: Array, ends: Array) -> Array:
    """Separate strokes as one line, broken by NaN."""
    return np.column_stack([starts, ends, np.full(len(starts), np.nan)]).ravel()


_PUBLISHED: dict[str, Any] = {
    "linestyle": "dotted",
    "linewidth": 1.5,
    "markerfacecolor": "white",
    "markeredgewidth": 1.5,
}


def _style(index: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index // len(_COLOURS) % len(_DASHES)],
        "linewidth": 2.6,
        "markersize": 10,
    }


def _frame(
    axes: Axes, ticks: list[str], slanted: bool, limits: tuple[float, float], first: bool
) -> None:
    axes.set(xlim=(-0.35, len(ticks) - 0.65), ylim=limits, axisbelow=True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=10, labelsize=SMALL, labelcolor=MUTED, labelleft=first)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(ticks)), ticks, **(slant if slanted else {}))
    levels = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(*limits)
    axes.set_yticks([level for level in levels if limits[0] <= level <= min(100, limits[1])])
    axes.grid(axis="y", color=RULE, linewidth=1.5)
    if first:
        axes.set_ylabel("accuracy, %", color=MUTED, size=SMALL)


def _limits(cells: Cells) -> tuple[float, float]:
    """One scale for all panels, from a whole ten below the lowest mark."""
    marks = [v for c in cells.values() for v in (c.ci_low, c.published) if v is not None]
    low = min(90, 10 * (min(marks, default=0) // 10))
    pad = 0.03 * (100 - low)
    return low - pad, 100 + pad


def _legend_entries(config: Config, cells: Cells) -> list[tuple[str, dict[str, Any]]]:
    entries = []
    for index, column in enumerate(config.columns):
        told = all(cells[row.label, column.label].told for row in config.rows)
        label = canvas.fitted(column.label, BODY, _LONGEST_LABEL)
        entries.append((label + f" {TOLD_MARK} told" * told, _style(index)))
    if any(cell.published is not None for cell in cells.values()):
        label = "published" + ", not comparable" * bool(config.published.not_comparable)
        entries.append((label, _style(0) | _PUBLISHED | {"color": MUTED}))
    return entries


def _legend(
    figure: Figure, entries: list[tuple[str, dict[str, Any]]], lines: int, top: float
) -> None:
    legend = figure.legend(
        [Line2D([], [], **style) for _, style in entries],
        [" "] * len(entries),  # given here, a label that starts with _ would be dropped
        loc="upper center",
        bbox_to_anchor=(0.5, top),
        ncols=math.ceil(len(entries) / lines),
        frameon=False,
        borderaxespad=0,
        columnspacing=1.5,
    )
    for text, (label, _) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def _tick(row: Row, kind: str) -> str:
    """The row's label, without the kind that the panel's heading already gives."""
    shortened = row.label.removeprefix(f"{kind} ")
    return canvas.fitted(shortened, SMALL, 160)


def _widest(texts: Sequence[str], size: int) -> float:
    return max(canvas.text_width(text, size) for text in texts)
