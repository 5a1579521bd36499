"""Repairing an image tile by tile, so that a large one is never whole in memory as floats."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple, TypeAlias

from corruptbench.images import Array

TILE = 384  # pixels, without its margins. The network's working memory grows with its square

# From (n, height, width, channels) images, black at -1 and white at 1, to the repaired ones and a
# map of the damage, (n, height, width), higher = more likely damaged.
RepairImages: TypeAlias = Callable[[Array], tuple[Array, Array]]
ReadRegion: TypeAlias = Callable[[slice, slice], Array]  # rows and columns of such images


class Tile(NamedTuple):
    rows: slice
    columns: slice
    repaired: Array
    damage: Array


RepairTiles: TypeAlias = Callable[[ReadRegion, int, int], Iterator[Tile]]  # with height and width


class Span(NamedTuple):
    """A tile's rows, or its columns."""

    own: slice
    outer: slice  # with the margins

    @classmethod
    def around(cls, own: slice, margin: int, multiple: int) -> "Span":
        """With margins that start at a multiple, and that may end beyond the image."""
        start = max(own.start - margin, 0) // multiple * multiple
        return cls(own, slice(start, own.stop + margin))

    def inner(self, reduction: int = 1, before: int = 0) -> slice:
        """Where `own` lies within `outer`, with up to `before` pixels ahead of it."""
        start, stop = self.own.start - self.outer.start, self.own.stop - self.outer.start
        return slice(max(start - before, 0) // reduction, stop // reduction)


def spans(height: int, width: int, side: int, margin: int) -> list[tuple[Span, Span]]:
    def along(length: int) -> Iterator[Span]:
        for start in range(0, length, side):
            outer = slice(max(start - margin, 0), min(start + side + margin, length))
            yield Span(slice(start, min(start + side, length)), outer)

    return list(product(along(height), along(width)))


def tiled(repair: RepairImages, reach: int | None = None) -> RepairTiles:
    """For a repair that looks `reach` pixels around each one. Without it, the image is one tile."""

    def tiles(read: ReadRegion, height: int, width: int) -> Iterator[Tile]:
        for down, across in spans(height, width, TILE if reach else height + width, reach or 0):
            repaired, damage = repair(read(down.outer, across.outer))
            inner = slice(None), down.inner(), across.inner()
            yield Tile(down.own, across.own, repaired[inner], damage[inner])

    return tiles
