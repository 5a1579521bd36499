"""A contact sheet: blocks of tiles, with labels down the side. Each block is one image."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from corruptbench.images import Array
from corruptbench.report.figures.canvas import (
    BODY,
    BOLD_WIDENING,
    HEADING,
    MARGIN,
    MUTED,
    SMALL,
    blank_figure,
    fitted,
    text_width,
    write,
)
from corruptbench.report.figures.tiles import tile_size

_GAP, _GROUP_GAP, _BLOCK_GAP, _TEXT_LINE = 4, 14, 24, 34
_WIDEST, _NARROWEST, _WIDEST_LABEL = 1800, 520, 340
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
) -> Figure:
    """`groups` label the lines of every block; a wider gap parts one group from the next."""
    labels = [fitted(label, BODY, _WIDEST_LABEL) for group in groups for label in group]
    parted = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    tops = np.arange(len(labels)) * (size[0] + _GAP) + parted * _GROUP_GAP
    step = size[1] + _GAP
    wide = max(len(line) for block in blocks for line in block.lines) * step - _GAP
    bands = math.ceil(len(blocks) / max(1, _WIDEST // (wide + _BLOCK_GAP)))
    across = math.ceil(len(blocks) / bands)

    left = MARGIN + (round(max(text_width(t, BODY) for t in labels)) + 16 if any(labels) else 0)
    heading_size, headings = _headings(blocks, wide if across > 1 else max(wide, _NARROWEST - left))
    head = (max(map(len, headings)) - 1) * (heading_size + 4) + _TEXT_LINE
    head += _TEXT_LINE * any(block.labels for block in blocks)
    band = head + int(tops[-1]) + size[0] + _BLOCK_GAP
    width = max(_NARROWEST, left + across * (wide + _BLOCK_GAP) - _BLOCK_GAP + MARGIN)
    small_print = textwrap.wrap(footer, int((width - 2 * MARGIN) / (0.54 * SMALL)))
    bottom = MARGIN + bands * band
    figure = blank_figure(width, bottom + 24 * len(small_print) + 12)

    for index, block in enumerate(blocks):
        x = left + index % across * (wide + _BLOCK_GAP)
        y = MARGIN + index // across * band
        for line_number, text in enumerate(headings[index]):
            down = y + 10 + line_number * (heading_size + 4)
            write(figure, x, down, text, heading_size, weight="bold")
        y += head
        for place, label in enumerate(block.labels):
            centre, text = x + place * step + size[1] / 2, fitted(label, SMALL, size[1])
            write(figure, centre, y - 16, text, SMALL, ha="center", color=MUTED)
        if index % across == 0:
            for top, label in zip(tops, labels, strict=True):
                write(figure, x - 14, y + top + size[0] / 2, label, BODY, ha="right")
        mosaic = _mosaic(block, tops, size, wide)
        figure.figimage(mosaic, x, round(figure.bbox.height) - y - len(mosaic))
    for index, line in enumerate(small_print):
        write(figure, MARGIN, bottom + 24 * index + 4, line, SMALL, color=MUTED)
    return figure


def _headings(blocks: Sequence[Block], width: int) -> tuple[int, list[list[str]]]:
    """A size, and each heading's lines. Over narrow blocks they are smaller, and wrap."""
    room = width / BOLD_WIDENING
    if all(fitted(block.heading, HEADING, room) == block.heading for block in blocks):
        return HEADING, [[block.heading] for block in blocks]
    letters = max(4, int(width / (0.56 * SMALL)))
    wrapped = (textwrap.wrap(b.heading, letters, max_lines=3, placeholder="…") for b in blocks)
    return SMALL, [[fitted(line, SMALL, room + 12) for line in lines] for lines in wrapped]


def _mosaic(block: Block, tops: Array, size: tuple[int, int], width: int) -> Array:
    mosaic = np.full((tops[-1] + size[0], width, 4), 255, dtype=np.uint8)
    for top, line in zip(tops, block.lines, strict=True):
        for place, tile in enumerate(line):
            if tile is not None:
                left = place * (size[1] + _GAP)
                mosaic[top : top + size[0], left : left + size[1], :3] = tile
    return mosaic
