"""The page's small pictures. Each is stored once, as a CSS class, however often it is shown."""

import base64
import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps, WebPImagePlugin

from corruptbench.images import Array
from corruptbench.report.figures.canvas import Drawing
from corruptbench.report.figures.tiles import image_tile, mask_tile, tile_size

_LONGEST_SIDE = 112
_WEBP = WebPImagePlugin.WebPImageFile.format  # or Pillow would load all its formats to find it


def data_address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def address_within(drawing: Drawing, most_bytes: int) -> str:
    """A figure as it is, if it fits; or else as a JPEG, shrunk until that does."""
    content, kind, image = drawing.png, "image/png", drawing.image
    while len(content) > most_bytes and min(image.size) > _LONGEST_SIDE:
        stream = io.BytesIO()
        image.save(stream, "jpeg", quality=80)
        content, kind = stream.getvalue(), "image/jpeg"
        if len(content) > most_bytes:
            image = ImageOps.scale(image, 0.95 * (most_bytes / len(content)) ** 0.5)
    return data_address(content, kind)


class Album(NamedTuple):
    size: tuple[int, int]
    lossless: bool
    numbers: dict[str, int]  # by address

    @classmethod
    def for_images(cls, shape: tuple[int, ...], lossless: bool) -> "Album":
        """The browser enlarges a small image, so only curves and large images are resized."""
        height, width = shape[:2]
        as_it_is = min(height, width) > 1 and max(height, width) <= _LONGEST_SIDE
        return cls((height, width) if as_it_is else tile_size(shape, _LONGEST_SIDE), lossless, {})

    def add_image(self, image: Array) -> int:
        return self._add(image_tile(image, self.size))

    def add_mask(self, level: Array) -> int:
        return self._add(mask_tile(level, self.size))

    def _add(self, tile: Array) -> int:
        stream = io.BytesIO()
        # Without loss, `quality` is only the effort.
        settings = {"lossless": True, "quality": 0} if self.lossless else {"quality": 80}
        image = Image.fromarray(np.ascontiguousarray(tile))
        image.save(stream, _WEBP, method=0, **settings)
        address = data_address(stream.getvalue(), "image/webp")
        return self.numbers.setdefault(address, len(self.numbers))
