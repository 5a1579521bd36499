"""Repair images of any size. A large one goes in tiles, and gives what it would give whole."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from corruptbench.images import BLACK, WHITE, Array
from corruptbench.methods.repair import network
from corruptbench.methods.repair.graph import Graph
from corruptbench.methods.repair.tiles import TILE, ReadRegion, Span, Tile, spans
from corruptbench.methods.repair.weights import Trained

_BATCH_PIXELS = 1 << 13  # more would leave the processor's cache


class Restorer:
    """A trained network, ready to run."""

    def __init__(self, trained: Trained, threads: int = 1, tile: int = TILE) -> None:
        self._tile = tile
        encoder, decoder = Graph(trained), Graph(trained)
        features = network.encode(encoder, encoder.input())
        self._encode = encoder.compiled(features, threads)
        standard, detail, summary, *features = (decoder.input() for _ in range(3 + len(features)))
        correction = network.correction(decoder, standard, detail, features, summary)
        self._decode = decoder.compiled([correction], threads)

    def __call__(self, images: Array) -> tuple[Array, Array]:
        """(n, height, width, channels) images from −1 to 1, repaired, and a map of the damage.

        The map, (n, height, width), is how far each pixel was moved: 1 is from black to white.
        """
        count, height, width, _ = images.shape
        repaired = np.empty(images.shape, np.float32)
        damage = np.empty(images.shape[:3], np.float32)
        size = max(_BATCH_PIXELS // (height * width), 1)
        for batch in (slice(start, start + size) for start in range(0, count, size)):
            for tile in self.tiles(lambda y, x: images[batch, y, x], height, width):  # noqa: B023
                place = batch, tile.rows, tile.columns
                repaired[place], damage[place] = tile.repaired, tile.damage
        return repaired, damage

    def tiles(self, read: ReadRegion, height: int, width: int) -> Iterator[Tile]:
        """Every tile is given the whole image's summary, so that they all undo the same damage.

        That takes three passes. Only the last tile is kept, which spares a small image two.
        """
        padded_height, padded_width = _padded(height), _padded(width)
        tiles = spans(padded_height, padded_width, self._tile, network.MARGIN)

        @lru_cache(maxsize=1)
        def pixels(number: int) -> Array:
            down, across = (span.outer for span in tiles[number])
            found = read(down, across).transpose(0, 3, 1, 2)
            beyond = (0, max(down.stop - height, 0)), (0, max(across.stop - width, 0))
            return np.pad(
                np.ascontiguousarray(found, np.float32), (*[(0, 0)] * 2, *beyond), "symmetric"
            )

        @lru_cache(maxsize=1)
        def encoded(number: int) -> tuple[network.Inputs, list[Array]]:
            inputs = network.inputs(pixels(number), statistics)
            return inputs, self._encode(inputs.stacked)

        statistics = network.statistics_of_tiles(
            (pixels(n)[..., y.inner(), x.inner()], pixels(n)[..., y.inner(1, 4), x.inner(1, 4)])
            for n, (y, x) in enumerate(tiles)
        )
        area = padded_height * padded_width
        means = sum(_share_of_means(*tile, *encoded(n), area) for n, tile in enumerate(tiles))
        summary = np.concatenate([means, statistics], axis=1)
        for number, (down, across) in enumerate(tiles):
            inputs, features = encoded(number)
            [correction] = self._decode(inputs.standard, inputs.detail, summary, *features)
            given, change = (
                a[..., down.inner(), across.inner()] for a in (pixels(number), correction)
            )
            found = np.clip(given + change, BLACK, WHITE)
            damage = np.abs(found - given).mean(axis=1) / (WHITE - BLACK)
            unpadded = np.s_[:, : height - down.own.start, : width - across.own.start]
            yield Tile(
                down.own, across.own, found.transpose(0, 2, 3, 1)[unpadded], damage[unpadded]
            )


def _padded(side: int) -> int:
    """The next side that the network takes."""
    return max(side + -side % network.MULTIPLE, network.SMALLEST_SIDE)


def _share_of_means(
    down: Span, across: Span, inputs: network.Inputs, features: list[Array], pixels: int
) -> Array:
    """What one tile adds to each feature's mean above 0, over an image of so many pixels."""
    shares = []
    for maps in features:
        reduction = inputs.stacked.shape[2] // maps.shape[2]
        inner = maps[..., down.inner(reduction), across.inner(reduction)]
        shares.append(np.maximum(inner, 0).sum((2, 3), keepdims=True) * (reduction**2 / pixels))
    return np.concatenate(shares, axis=1)
