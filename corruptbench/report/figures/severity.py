"""severity.png: the page's severity charts, side by side over one legend."""

import math

import numpy as np
from PIL import Image, ImageDraw

from corruptbench.config.schema import Config
from corruptbench.images import Array
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.figures import charts
from corruptbench.report.figures.canvas import MUTED, RULE, Drawing, Font
from corruptbench.report.figures.charts import COLOURS, TEXT_SIZE, WIDTH, Stroke

_OVERSAMPLING = 2  # Pillow does not smooth lines, so they are drawn large and then shrunk
_EDGE, _TITLE, _HEADING, _LEGEND_LINE, _KEY, _WIDEST_ENTRY = 10, 28, 14, 15, 42, 180  # chart units


def severity(config: Config, cells: Cells) -> Drawing:
    drawn, legend = charts.severity_charts(config, cells), charts.severity_legend(config, cells)
    across = min(4, math.ceil(math.sqrt(len(drawn))))
    zoom = _OVERSAMPLING * max(1.5, 3 / across)  # pixels to a unit
    body, small = Font(TEXT_SIZE * zoom), Font(0.85 * TEXT_SIZE * zoom, MUTED)
    band = _HEADING + max(chart.height for chart in drawn)
    entry = _KEY + min(_WIDEST_ENTRY, max(body.width(label) for label, _ in legend) / zoom)
    entries_across = int(across * WIDTH // entry)
    legend_top = _TITLE + band * math.ceil(len(drawn) / across)
    height = legend_top + _LEGEND_LINE * math.ceil(len(legend) / entries_across)
    size = round(zoom * (across * WIDTH + 2 * _EDGE)), round(zoom * (height + _EDGE))
    image = Image.new("RGB", size, "white")

    title = Font(24 * _OVERSAMPLING, bold=True)
    text = title.fitted(f"{config.title}: accuracy, %", zoom * across * WIDTH)
    title.write(image, zoom * _EDGE, zoom * _TITLE / 2, text)
    for index, chart in enumerate(drawn):
        x, y = _EDGE + index % across * WIDTH, _TITLE + index // across * band + _HEADING
        heading = body.fitted(chart.heading, zoom * (WIDTH - charts.LEFT))
        body.write(image, zoom * (x + charts.LEFT), zoom * (y - 4), heading)
        for rule in chart.rules:
            ends = [zoom * v for v in (x + charts.LEFT, y + rule, x + charts.RIGHT, y + rule)]
            ImageDraw.Draw(image).line(ends, RULE, round(0.6 * zoom))
        for label in chart.labels:
            anchor = "r" if label.anchor == "end" else "m"
            small.write(image, zoom * (x + label.x), zoom * (y + label.y), label.text, anchor)
        _draw(image, chart.strokes, x, y, zoom)
    for index, (name, strokes) in enumerate(legend):
        line, place = divmod(index, entries_across)
        left, y = _EDGE + 16 + place * entry, legend_top + (line + 0.5) * _LEGEND_LINE
        _draw(image, strokes, left, y, zoom)
        body.write(image, zoom * (left + 18), zoom * y, body.fitted(name, zoom * _WIDEST_ENTRY))
    return Drawing("severity.png", "Accuracy against severity.", image.reduce(_OVERSAMPLING))


def _draw(image: Image.Image, strokes: list[Stroke], x: float, y: float, zoom: float) -> None:
    pen = ImageDraw.Draw(image)
    for stroke in strokes:
        colour = MUTED if stroke.column is None else COLOURS[stroke.column % len(COLOURS)]
        for path in stroke.paths:
            for piece in _dashed(path, *stroke.dashes) if stroke.dashes else [path]:
                points = (zoom * (piece + np.array([x, y]))).ravel().tolist()
                if stroke.fill != "none":
                    pen.polygon(points, colour if stroke.fill == "solid" else "white")
                pen.line(points, colour, round(0.8 * zoom * stroke.width), joint="curve")


def _dashed(path: Array, dash: float, gap: float) -> Array:
    along = np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()]
    ends = np.arange(0, along[-1], dash + gap)[:, None] + [0, dash]
    return np.stack([np.interp(ends, along, axis) for axis in path.T], axis=2)
