"""Repair images of any size. A large one goes in tiles, and gives what it would give whole."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy.special import expit

from corruptbench.images import BLACK, WHITE, Array, grey
from corruptbench.methods.repair import cues, fill, network
from corruptbench.methods.repair.graph import Graph
from corruptbench.methods.repair.tiles import TILE, ReadRegion, Span, Tile, spans
from corruptbench.methods.repair.weights import Network, Trained

_BATCH_PIXELS = 1 << 13  # more would leave the processor's cache
_KINDS_EXPECTED = 0.55, 0.9  # in a typical clean photograph, and in a plainly damaged one
_CERTAIN = 255  # probabilities are held as bytes, since a file may have 80 million


class Restorer:
    """A trained repairer, ready to run."""

    def __init__(self, trained: Trained, threads: int = 1, tile: int = TILE) -> None:
        self._restorer = _Compiled(trained.restorer, threads, tile)
        self._finders = [_Compiled(finder, threads, tile) for finder in trained.finders]

    def __call__(self, images: Array) -> tuple[Array, Array]:
        """(n, height, width, channels) images from −1 to 1, repaired, and a map of the damage.

        The map, (n, height, width), is the probability that each pixel was overwritten. Without a
        finder it is how far the pixel was moved: 1 is from black to white.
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
        count, _, _, channels = read(slice(0, 1), slice(0, 1)).shape
        probability = np.zeros((count, height, width), np.uint8)
        for finder in self._finders:
            for rows, columns, _, odds in finder.outputs(read, height, width):
                probability[:, rows, columns] = np.rint(_CERTAIN * expit(odds[..., 0]))

        def read_filled(rows: slice, columns: slice) -> Array:
            down, across = (Span.around(s, fill.REACH, fill.MULTIPLE) for s in (rows, columns))
            hidden = probability[:, down.outer, across.outer] > _CERTAIN * fill.THRESHOLD
            found = fill.filled(read(down.outer, across.outer), hidden)
            return found[:, down.inner(), across.inner()]

        for rows, columns, given, change in self._restorer.outputs(read_filled, height, width):
            found = np.clip(given + change, BLACK, WHITE)
            if self._finders:
                damage = probability[:, rows, columns] / np.float32(_CERTAIN)
            else:
                damage = np.abs(found - given).mean(axis=3) / (WHITE - BLACK)
            found = found if found.shape[3] == channels else grey(found)[..., None]
            yield Tile(rows, columns, found, damage)


class _Compiled:
    def __init__(self, trained: Network, threads: int, tile: int) -> None:
        self._design, self._tile = trained.design, tile
        encoder, decoder = Graph(trained), Graph(trained)
        features = network.encode(encoder, encoder.input())
        self._encode = encoder.compiled(features, threads)
        standard, detail, summary, *features = (decoder.input() for _ in range(3 + len(features)))
        code = network.code_for(decoder, summary)
        output = network.decode(decoder, standard, detail, features, code)
        named = [decoder.convolve("kinds", code)] if self._design.kinds else []
        self._decode = decoder.compiled([output, *named], threads)

    def outputs(
        self, read: ReadRegion, height: int, width: int
    ) -> Iterator[tuple[slice, slice, Array, Array]]:
        """Each tile's rows and columns, its pixels and the network's output, with channels last.

        Every tile is given the whole image's summary, so that they all undo the same damage. That
        takes three passes. Only the last tile is kept, which spares a small image two.
        """
        design = self._design
        padded = [max(s + -s % design.multiple, network.SMALLEST_SIDE) for s in (height, width)]
        tiles = spans(padded[0], padded[1], self._tile, design.margin)

        @lru_cache(maxsize=1)
        def pixels(number: int) -> Array:
            down, across = (span.outer for span in tiles[number])
            found = read(down, across).transpose(0, 3, 1, 2)
            found = np.broadcast_to(found, (len(found), design.channels, *found.shape[2:]))
            beyond = (0, max(down.stop - height, 0)), (0, max(across.stop - width, 0))
            return np.pad(
                np.ascontiguousarray(found, np.float32), (*[(0, 0)] * 2, *beyond), "symmetric"
            )

        @lru_cache(maxsize=1)
        def encoded(number: int) -> tuple[cues.Inputs, list[Array]]:
            inputs = cues.inputs(pixels(number), survey)
            return inputs, self._encode(inputs.stacked)

        parts = (
            (pixels(n)[..., y.inner(), x.inner()], pixels(n)[..., y.inner(1, 4), x.inner(1, 4)])
            for n, (y, x) in enumerate(tiles)
        )
        survey, area = cues.survey(parts, min(height, width), design.finds), padded[0] * padded[1]
        means = sum(_share_of_means(*tile, *encoded(n), area) for n, tile in enumerate(tiles))
        summary = np.concatenate([means, survey.statistics], axis=1)
        for number, (down, across) in enumerate(tiles):
            inputs, features = encoded(number)
            output, *named = self._decode(inputs.standard, inputs.detail, summary, *features)
            if named and min(height, width) > network.LARGEST_THUMBNAIL:
                output = output * _share_applied(*named)
            unpadded = np.s_[:, : height - down.own.start, : width - across.own.start]
            given, found = (
                maps[..., down.inner(), across.inner()].transpose(0, 2, 3, 1)[unpadded]
                for maps in (pixels(number), output)
            )
            yield down.own, across.own, given, found


def _share_applied(odds: Array) -> Array:
    """A photograph is changed only as far as some damage is named. Thumbnails show too little."""
    expected = expit(odds + network.USUAL_ODDS).sum(axis=1, keepdims=True)
    return np.interp(expected, _KINDS_EXPECTED, (0, 1)).astype(np.float32)


def _share_of_means(
    down: Span, across: Span, inputs: cues.Inputs, features: list[Array], pixels: int
) -> Array:
    """What one tile adds to each feature's mean above 0, over an image of so many pixels."""
    shares = []
    for maps in features:
        reduction = inputs.stacked.shape[2] // maps.shape[2]
        inner = maps[..., down.inner(reduction), across.inner(reduction)]
        shares.append(np.maximum(inner, 0).sum((2, 3), keepdims=True) * (reduction**2 / pixels))
    return np.concatenate(shares, axis=1)
