"""The report's PNG figures."""

from corruptbench.report.analysis.cells import Cells
from corruptbench.report.figures.canvas import Drawing, house_style
from corruptbench.report.figures.gallery import class_pictures, restoration, samples
from corruptbench.report.figures.severity import severity
from corruptbench.report.results import Results


def draw_figures(results: Results, cells: Cells) -> list[Drawing]:
    """The severity plot first, then the figures that show images."""
    with house_style():
        drawings = [severity(results.config, cells)]
        if results.config.illustration.images:
            drawings += [*restoration(results), *samples(results), *class_pictures(results)]
        return drawings
