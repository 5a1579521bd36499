"""Text on a Pillow image, and the PNG file that the image becomes."""

import io
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from corruptbench.report.text.escape import for_terminal

INK, MUTED, RULE = "#1c2128", "#57606a", "#dde1e6"
MARGIN = 28  # pixels, like every length here


@dataclass(frozen=True)
class Drawing:
    name: str
    caption: str
    image: Image.Image

    @cached_property
    def png(self) -> bytes:
        signature, stream = PngImagePlugin.PngInfo(), io.BytesIO()
        signature.add_text("Software", _signature(self.name))
        self.image.save(stream, "png", pnginfo=signature, compress_level=2)
        return stream.getvalue()


class Font(NamedTuple):
    size: float
    colour: str = INK
    bold: bool = False

    def write(self, image: Image.Image, x: float, y: float, text: str, anchor: str = "l") -> None:
        """`anchor` puts the text's left (l), middle (m) or right (r) at `x`."""
        face = _dejavu(self.size, self.bold)
        ImageDraw.Draw(image).text((x, y), for_terminal(text), self.colour, face, f"{anchor}m")

    def width(self, text: str) -> float:
        return _dejavu(self.size, self.bold).getlength(for_terminal(text))

    def fitted(self, text: str, room: float) -> str:
        shown = text
        while len(shown) > 3 and (width := self.width(shown)) > room:
            shown = shortened(text, max(3, int(len(shown) * room / width)))
        return shown


def shortened(text: str, length: int) -> str:
    """The middle is cut out, since labels tend to differ at their ends."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-((length - 1) // 2) :]}"


def is_our_figure(path: Path) -> bool:
    """Whether a run wrote this file under this name. A renamed copy is the user's."""
    try:
        with Image.open(path, formats=["png"]) as image:
            return image.info.get("Software") == _signature(path.name)
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


def _signature(name: str) -> str:
    return f"corruptbench ({name})"


@cache
def _dejavu(size: float, bold: bool) -> ImageFont.FreeTypeFont:
    """Matplotlib's font. Importing matplotlib would take longer than drawing every figure."""
    package = find_spec("matplotlib")
    assert package and package.origin
    fonts = Path(package.origin).with_name("mpl-data") / "fonts" / "ttf"
    return ImageFont.truetype(fonts / f"DejaVuSans{'-Bold' * bold}.ttf", size)
