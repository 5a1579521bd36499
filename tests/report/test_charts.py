"""The charts, which the page and severity.png share."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import ImageColor

from corruptbench.report.analysis.cells import measure
from corruptbench.report.figures.canvas import shortened
from corruptbench.report.figures.charts import COLOURS, severity_charts
from corruptbench.report.figures.severity import severity

ROWS = {"clean": "none", "mild": "impulse", "hard": "impulse", "worst": "impulse"}


def heights(chart, stroke):
    """Each path's heights, read off the chart's own axis."""
    axis = sorted((label.y, float(label.text)) for label in chart.labels if label.anchor == "end")
    line = np.polynomial.Polynomial.fit(*zip(*axis, strict=True), 1)
    return [line(path[:, 1]).round(6).tolist() for path in stroke.paths]


def test_a_line_passes_through_its_cells_and_breaks_at_a_failure(invent):
    accuracy = {("clean", "A"): 90, ("mild", "A"): 80, ("worst", "A"): 35}
    results = invent(rows=ROWS, columns="A", accuracy=accuracy, failed=[("hard", "A")])
    cells = measure(results)
    (chart,) = severity_charts(results.config, cells)
    level, bars, line = chart.strokes[:3]
    assert heights(chart, level) == [[45, 45]]  # where it breaks
    assert heights(chart, line) == [[90, 80], [35]]
    assert heights(chart, bars)[-1] == pytest.approx(cells["worst", "A"][3:5])
    assert [label.text for label in chart.labels[-4:]] == list(ROWS)


def test_the_png_has_every_columns_colour(invent):
    results = invent(columns="ABC")
    pixels = np.array(severity(results.config, measure(results)).image)
    drawn = [(pixels == ImageColor.getrgb(colour)).all(axis=2).any() for colour in COLOURS[:4]]
    assert drawn == [True, True, True, False]


def test_a_long_label_keeps_both_ends():
    assert [shortened("abcdefgh", n) for n in (8, 7, 4, 3)] == [
        "abcdefgh",
        "abc…fgh",
        "ab…h",
        "a…h",
    ]


def test_the_report_imports_nothing_heavy():
    code = "import sys, corruptbench.report.write; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "pandas"} & set(loaded)
