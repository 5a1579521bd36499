"""A matplotlib figure measured in pixels, and the PNG file that it becomes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from PIL import Image, PngImagePlugin

from corruptbench.report.escape import for_terminal

INK, MUTED, RULE = "#1c2128", "#57606a", "#dde1e6"
TITLE, HEADING, BODY, SMALL = 26, 22, 20, 17  # pixels, for a figure shown at half its size
MARGIN = 28
BOLD_WIDENING = 1.15
_DPI = 72  # so that a point is a pixel


class Drawing(NamedTuple):
    name: str
    caption: str
    png: bytes
    size: tuple[int, int]


@contextmanager
def house_style() -> Iterator[None]:
    """No matplotlibrc applies, and no label is read as mathtext."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {"text.parse_math": False, "text.color": INK, "text.hinting": "none", "font.size": BODY}
        )
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def blank_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(round(width) / _DPI, round(height) / _DPI), dpi=_DPI)


def write(figure: Figure, x: float, y: float, text: str, size: int, **style: Any) -> None:
    """Text centred on the line `y` pixels from the top."""
    if text:
        place = x / figure.bbox.width, 1 - y / figure.bbox.height
        figure.text(*place, text, size=size, va="center_baseline", **style)


def text_width(text: str, size: int) -> float:
    font = FontProperties(size=size)
    return RendererAgg(1, 1, _DPI).get_text_width_height_descent(text, font, ismath=False)[0]


def fitted(text: str, size: int, room: float) -> str:
    """`text` on one line of `room` pixels. Its middle gives way, as labels differ at the ends."""
    text = shown = for_terminal(text)
    kept = len(text)
    while kept > 2 and (width := text_width(shown, size)) > room:
        kept = max(2, min(kept - 1, int(kept * room / width)))
        shown = f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
    return shown


def finish(figure: Figure, name: str, caption: str) -> Drawing:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.frombuffer("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
    signature, stream = PngImagePlugin.PngInfo(), io.BytesIO()
    signature.add_text("Software", _signature(name))
    image.convert("RGB").save(stream, "png", pnginfo=signature, compress_level=4)
    return Drawing(name, caption, stream.getvalue(), image.size)


def is_our_figure(path: Path) -> bool:
    """Whether a run wrote this file under this name. A renamed copy is the user's."""
    try:
        with Image.open(path, formats=["png"]) as image:
            return image.info.get("Software") == _signature(path.name)
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


def _signature(name: str) -> str:
    return f"corruptbench ({name})"
