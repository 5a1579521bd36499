"""Repair images of any size. A large one goes in tiles, and gives what it would give whole."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.methods.repair import network
from corruptbench.methods.repair.weights import Trained
from corruptbench.plugins.extras import require_extra

_TILE = 512  # pixels, without its margins
_BATCH_PIXELS = 1 << 13  # more would leave the processor's cache
_CHANNELS = {1: "1 channel (grey)", 3: "3 channels (colour)"}


class _Span(NamedTuple):
    """A tile's rows, or its columns."""

    start: int
    stop: int

    @property
    def own(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def with_margins(self) -> slice:
        return slice(max(self.start - network.MARGIN, 0), self.stop + network.MARGIN)

    def within_margins(self, reduction: int = 1) -> slice:
        first = self.with_margins.start
        return slice((self.start - first) // reduction, (self.stop - first) // reduction)


class Restorer:
    """A trained network, ready to run."""

    def __init__(self, trained: Trained, threads: int = 1, tile: int = _TILE) -> None:
        require_extra("onnx", "onnxruntime", "onnx")
        from corruptbench.methods.repair.graph import Graph

        self._channels, self._tile = trained.channels, tile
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
        count, height, width, channels = images.shape
        self.check_channels(channels)
        repaired = np.empty(images.shape, np.float32)
        damage = np.empty(images.shape[:3], np.float32)
        padding = (0, 0), (0, 0), (0, _lacking(height)), (0, _lacking(width))
        size = max(_BATCH_PIXELS // (height * width), 1)
        for rows in (slice(start, start + size) for start in range(0, count, size)):
            given = np.ascontiguousarray(images[rows].transpose(0, 3, 1, 2), np.float32)
            found = self._repaired(np.pad(given, padding, "symmetric"))[..., :height, :width]
            repaired[rows] = found.clip(BLACK, WHITE, out=found).transpose(0, 2, 3, 1)
            damage[rows] = np.abs(found - given).mean(axis=1) / (WHITE - BLACK)
        return repaired, damage

    def check_channels(self, channels: int) -> None:
        if channels != self._channels:
            known, given = (_CHANNELS.get(n, f"{n} channels") for n in (self._channels, channels))
            raise InputError(f"the repairer learned from images of {known}, but these have {given}")

    def _repaired(self, images: Array) -> Array:
        """Every tile is given the whole image's summary, so that they all undo the same damage."""
        statistics = network.statistics(images)
        tiles = list(product(*map(self._spans, images.shape[2:])))

        def encoded() -> Iterator[tuple[_Span, _Span, network.Inputs, list[Array]]]:
            for down, across in tiles:
                piece = images[..., down.with_margins, across.with_margins]
                inputs = network.inputs(piece, statistics)
                yield down, across, inputs, self._encode(inputs.stacked)

        # Many tiles' features would fill the memory, so they are computed twice.
        kept = list(encoded()) if len(tiles) == 1 else None
        means = sum(_share_of_means(*tile, images[0, 0].size) for tile in kept or encoded())
        summary = np.concatenate([means, statistics], axis=1)
        repaired = images.copy()
        for down, across, inputs, features in kept or encoded():
            [correction] = self._decode(inputs.standard, inputs.detail, summary, *features)
            inner = correction[..., down.within_margins(), across.within_margins()]
            repaired[..., down.own, across.own] += inner
        return repaired

    def _spans(self, length: int) -> list[_Span]:
        return [_Span(at, min(at + self._tile, length)) for at in range(0, length, self._tile)]


def _lacking(side: int) -> int:
    """By how much a side falls short of one that the network takes."""
    return max(-side % network.MULTIPLE, network.SMALLEST_SIDE - side)


def _share_of_means(
    down: _Span, across: _Span, inputs: network.Inputs, features: list[Array], pixels: int
) -> Array:
    """What one tile adds to each feature's mean above 0, over an image of so many pixels."""
    shares = []
    for maps in features:
        reduction = inputs.stacked.shape[2] // maps.shape[2]
        inner = maps[..., down.within_margins(reduction), across.within_margins(reduction)]
        shares.append(np.maximum(inner, 0).sum((2, 3), keepdims=True) * (reduction**2 / pixels))
    return np.concatenate(shares, axis=1)
