"""A contact sheet: blocks of tiles under headings, with labels down the side."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from corruptbench.images import Array
from corruptbench.report.figures.canvas import MARGIN, MUTED, Font
from corruptbench.report.figures.tiles import tile_size

_HEADING, _BODY, _SMALL = Font(20, bold=True), Font(20), Font(17, MUTED)
_GAP, _GROUP_GAP, _BLOCK_GAP, _TEXT_LINE = 4, 14, 24, 30
_WIDEST, _NARROWEST_BLOCK, _WIDEST_LABEL = 1800, 280, 340
_LARGE = 128  # pixels, of an image's longer side


class Block(NamedTuple):
    heading: str
    labels: Sequence[str]  # over the columns
    lines: Sequence[Sequence[Array | None]]  # of RGB tiles; None leaves a blank


def size_for(shape: tuple[int, ...], tiles: int) -> tuple[int, int]:
    """The more tiles a sheet has, the smaller they are. A large image keeps more detail."""
    side = 96 if tiles <= 150 else 64 if tiles <= 500 else 48
    is_large = min(shape[:2]) > 1 and max(shape[:2]) > _LARGE
    return tile_size(shape, side * 5 // 3 if is_large else side)


def sheet(
    blocks: Sequence[Block], size: tuple[int, int], groups: Sequence[Sequence[str]], footer: str
) -> Image.Image:
    """`groups` label the lines of every block, with a wider gap between one group and the next."""
    labels = [_BODY.fitted(label, _WIDEST_LABEL) for group in groups for label in group]
    group_of_line = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    tops = (np.arange(len(labels)) * (size[0] + _GAP) + group_of_line * _GROUP_GAP).tolist()
    step = size[1] + _GAP
    wide = max(_NARROWEST_BLOCK, step * max(len(line) for b in blocks for line in b.lines))
    down = math.ceil(len(blocks) / max(1, _WIDEST // (wide + _BLOCK_GAP)))
    across = math.ceil(len(blocks) / down)
    left = MARGIN + round(max(map(_BODY.width, labels))) + 16 * any(labels)
    head = _TEXT_LINE * (1 + any(block.labels for block in blocks))
    band = head + tops[-1] + size[0] + _BLOCK_GAP
    width, bottom = left + across * (wide + _BLOCK_GAP), MARGIN + down * band
    small_print = textwrap.wrap(footer, int((width - 2 * MARGIN) / (0.54 * _SMALL.size)))
    image = Image.new("RGB", (width, bottom + 24 * len(small_print) + 12), "white")

    for index, block in enumerate(blocks):
        x, y = left + index % across * (wide + _BLOCK_GAP), MARGIN + index // across * band + head
        _HEADING.write(image, x, y - head + 10, _HEADING.fitted(block.heading, wide))
        for place, label in enumerate(block.labels):
            centre = x + place * step + size[1] / 2
            _SMALL.write(image, centre, y - 16, _SMALL.fitted(label, size[1]), "m")
        for top, label, line in zip(tops, labels, block.lines, strict=True):
            if index % across == 0:
                _BODY.write(image, x - 14, y + top + size[0] / 2, label, "r")
            for place, tile in enumerate(line):
                if tile is not None:
                    image.paste(Image.fromarray(tile), (x + place * step, y + top))
    for index, text in enumerate(small_print):
        _SMALL.write(image, MARGIN, bottom + 24 * index + 4, text)
    return image
