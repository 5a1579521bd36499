"""severity.png: a panel for each corruption, a line for each column. Lengths are in pixels."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from corruptbench.config.schema import Config
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.severity import CAPTION, Line, Panel, lowest_level, offset, panels
from corruptbench.report.figures import canvas
from corruptbench.report.figures.canvas import BODY, HEADING, MARGIN, MUTED, RULE, SMALL, TITLE
from corruptbench.report.wording import TOLD_MARK

Style = dict[str, Any]

# Okabe and Ito's palette without its yellow, then three of Tol's. Markers differ too.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00"),
    *("#000000", "#56b4e9", "#882255", "#999933", "#332288"),
)
_MARKERS = "os^DvP<X>hp"
_DASHES = ("solid", "dashed", "dashdot")
_PUBLISHED: Style = {"ls": "dotted", "lw": 1.5, "mfc": "white", "mew": 1.5}
_TOLD: Style = {"ls": "none", "marker": "o", "ms": 21, "mfc": "none", "mew": 1.5}
_SLANTED: Style = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}

_PANEL_SIZES = {1: (860, 540), 2: (520, 440), 3: (420, 380), 4: (420, 380)}  # by panels across
_TITLE_BAND, _HEADING_BAND, _TICK_BAND, _AXIS_BAND, _BETWEEN_PANELS = 68, 44, 48, 96, 28
_LEGEND_LINE, _LEGEND_SAMPLE = 32, 90
_WIDEST_TICK, _WIDEST_LEGEND_LABEL = 160, 300


class Layout(NamedTuple):
    """A title, then bands of panels, each under its heading and over its ticks; then a legend."""

    across: int
    down: int
    tick_band: float

    @property
    def panel(self) -> tuple[int, int]:
        return _PANEL_SIZES[self.across]

    @property
    def width(self) -> float:
        return _AXIS_BAND + self.across * (self.panel[0] + _BETWEEN_PANELS)

    def top_of(self, band: int) -> float:
        return _TITLE_BAND + band * (_HEADING_BAND + self.panel[1] + self.tick_band)

    def corner_of(self, index: int) -> tuple[float, float]:
        band, place = divmod(index, self.across)
        left = _AXIS_BAND + place * (self.panel[0] + _BETWEEN_PANELS)
        return left, self.top_of(band) + _HEADING_BAND


def severity(config: Config, cells: Cells) -> canvas.Drawing:
    drawn = [
        panel._replace(ticks=[canvas.fitted(tick, SMALL, _WIDEST_TICK) for tick in panel.ticks])
        for panel in panels(config, cells)
    ]
    layout, entries = _layout(drawn), _legend_entries(config, cells)
    room = layout.width - 2 * MARGIN
    entries_across = max(1, int(room // (_widest([e[0] for e in entries], BODY) + _LEGEND_SAMPLE)))
    legend_top, legend_lines = layout.top_of(layout.down), math.ceil(len(entries) / entries_across)

    figure = canvas.blank_figure(layout.width, legend_top + legend_lines * _LEGEND_LINE + MARGIN)
    title = canvas.fitted(config.title, TITLE, room / canvas.BOLD_WIDENING)
    canvas.write(figure, MARGIN, MARGIN + TITLE / 2, title, TITLE, weight="bold")
    for index, panel in enumerate(drawn):
        axes = _add_axes(figure, *layout.corner_of(index), *layout.panel)
        _frame(axes, panel, layout.panel[0], lowest_level(cells), index % layout.across == 0)
        for column, line in enumerate(panel.lines):
            _plot(axes, line, offset(column, len(panel.lines)), _style(column))
    _legend(figure, entries, math.ceil(len(entries) / legend_lines), legend_top)
    return canvas.finish(figure, "severity.png", CAPTION)


def _layout(drawn: Sequence[Panel]) -> Layout:
    count = len(drawn)
    across = {1: 1, 2: 2, 4: 2}.get(count, 3 if count <= 9 else 4)
    slanted = [_widest(p.ticks, SMALL) for p in drawn if _is_crowded(p, _PANEL_SIZES[across][0])]
    drop = max(slanted, default=0) * math.sin(math.radians(_SLANTED["rotation"]))
    return Layout(across, math.ceil(count / across), _TICK_BAND + drop)


def _add_axes(figure: Figure, left: float, top: float, wide: int, tall: int) -> Axes:
    width, height = figure.bbox.size
    return figure.add_axes((left / width, 1 - (top + tall) / height, wide / width, tall / height))


def _frame(axes: Axes, panel: Panel, width: int, lowest: float, is_leftmost: bool) -> None:
    pad = 0.04 * (100 - lowest)
    axes.set(xlim=(-0.35, len(panel.ticks) - 0.65), ylim=(lowest - pad, 100 + pad), axisbelow=True)
    heading = canvas.fitted(panel.heading, HEADING, width)
    axes.set_title(heading, loc="left", size=HEADING, y=1)  # a given y spares a trial drawing
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=10, labelsize=SMALL, labelcolor=MUTED, labelleft=is_leftmost)
    slant = _SLANTED if _is_crowded(panel, width) else {}
    axes.set_xticks(range(len(panel.ticks)), panel.ticks, **slant)
    levels = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(lowest, 100)
    axes.set_yticks([level for level in levels if lowest <= level <= 100])
    axes.grid(axis="y", color=RULE, linewidth=1.5)
    if is_leftmost:
        axes.set_ylabel("accuracy, %", color=MUTED, size=SMALL)


def _plot(axes: Axes, line: Line, shift: float, style: Style) -> None:
    x = np.arange(len(line.accuracy)) + shift
    axes.vlines(x, line.low, line.high, color=style["color"], linewidth=2)
    axes.plot(x, line.accuracy, **style, zorder=3)
    if line.told.any():
        axes.plot(x[line.told], line.accuracy[line.told], **style | _TOLD)
    if not np.isnan(line.published).all():
        axes.plot(x, line.published, **style | _PUBLISHED)


def _style(column: int) -> Style:
    return {
        "color": _COLOURS[column % len(_COLOURS)],
        "marker": _MARKERS[column % len(_MARKERS)],
        "ls": _DASHES[column // len(_COLOURS) % len(_DASHES)],
        "lw": 2.6,
        "ms": 10,
    }


def _legend_entries(config: Config, cells: Cells) -> list[tuple[str, Style]]:
    entries = [
        (canvas.fitted(column.label, BODY, _WIDEST_LEGEND_LABEL), _style(index))
        for index, column in enumerate(config.columns)
    ]
    grey = _style(0) | {"color": MUTED}
    if any(cell.told for cell in cells.values()):
        entries.append((f"{TOLD_MARK} told the damage", grey | _TOLD))
    if any(cell.published is not None for cell in cells.values()):
        label = "published" + ", not comparable" * bool(config.published.not_comparable)
        entries.append((label, grey | _PUBLISHED))
    return entries


def _legend(figure: Figure, entries: list[tuple[str, Style]], across: int, top: float) -> None:
    legend = figure.legend(
        [Line2D([], [], **style) for _, style in entries],
        [" "] * len(entries),  # given here, a label that starts with _ would be dropped
        loc="upper center",
        bbox_to_anchor=(0.5, 1 - top / figure.bbox.height),
        ncols=across,
        frameon=False,
        borderaxespad=0,
        columnspacing=1.5,
    )
    for text, (label, _) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def _is_crowded(panel: Panel, width: int) -> bool:
    return _widest(panel.ticks, SMALL) + SMALL / 2 > width / len(panel.ticks)


def _widest(texts: Sequence[str], size: int) -> float:
    return max(canvas.text_width(text, size) for text in texts)
