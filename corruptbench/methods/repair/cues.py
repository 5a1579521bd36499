"""What a network is given beside the pixels: measures of the whole image, and of each pixel."""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corruptbench.images import Array

LARGEST_SIZE = 512  # pixels; the networks treat all larger images alike
# (down, across) to half of a pixel's 24 neighbours; the others lie opposite.
OFFSETS = [offset for offset in product(range(3), range(-2, 3)) if offset > (0, 0)]

_LEAST_VARIANCE = 4e-4  # of an image from −1 to 1
_LEAST_CURVATURE = 0.01
_LEVELS = 32  # of each channel, in the histogram of colours


class Survey(NamedTuple):
    """Of whole images."""

    statistics: Array  # (n, measures, 1, 1)
    colours: Array | None  # (n, 2, bins): each colour's share of the image, and its mean edge


class Inputs(NamedTuple):
    stacked: Array  # (n, 3 × channels, height, width)
    standard: Array  # the images less their mean, over their deviation
    detail: Array  # that, less its local mean


def statistics_count(channels: int) -> int:
    return channels + len(OFFSETS) + 3


def survey(tiles: Iterable[tuple[Array, Array]], size: float, finds: bool) -> Survey:
    """Each tile comes alone, and with the 4 pixels above and left of it that its windows reach.

    The statistics are each channel's mean; the log of the deviation from those; the log of the mean
    second difference along each offset, which shows blur, its direction, and noise; and the log of
    `size`, the image's side, since a large photograph is softer than a thumbnail.
    """
    means, variances, roughness, pixels, windows = [], [], [], [], []
    counts: Any = 0
    for tile, widened in tiles:
        means.append(tile.mean(axis=(2, 3)))
        variances.append(tile.var(axis=(2, 3)))
        around = sliding_window_view(widened.mean(axis=1), (5, 5), axis=(1, 2))
        twice = 2 * around[..., 2, 2]
        differences = (
            twice - around[..., 2 + y, 2 + x] - around[..., 2 - y, 2 - x] for y, x in OFFSETS
        )
        roughness.append(np.stack([np.abs(d).mean(axis=(1, 2)) for d in differences], axis=1))
        pixels.append(tile[0, 0].size)
        windows.append(twice[0].size)
        counts = counts + _colour_counts(tile, widened) if finds else None
    mean, sizes = _pooled(means, pixels), _pooled(roughness, windows)
    variance = _pooled(np.add(variances, (means - mean) ** 2), pixels)
    deviation = np.sqrt(variance.mean(axis=1, keepdims=True) + _LEAST_VARIANCE)
    curvature = np.log((sizes / deviation + _LEAST_CURVATURE) / np.linalg.norm(OFFSETS, axis=1))
    level = curvature.mean(axis=1, keepdims=True)
    # The factors and the offsets bring each to about mean 0 and variance 1.
    log_size = np.full_like(level, np.log2(np.clip(size, 32, LARGEST_SIZE) / 200))
    measures = mean, np.log(deviation), 5 * (curvature - level), 2 * (level + 1.2), log_size
    statistics = np.concatenate(measures, axis=1, dtype=np.float32)[..., None, None]
    if finds:
        counts = np.stack([counts[:, 0] / sum(pixels), counts[:, 1] / (counts[:, 0] + 4)], axis=1)
    return Survey(statistics, counts)


def inputs(images: Array, whole: Survey) -> Inputs:
    """Of whole images, or of a tile with the whole's survey."""
    channels, statistics = images.shape[1], whole.statistics
    standard = (images - statistics[:, :channels]) * np.exp(-statistics[:, [channels]])
    padded = np.pad(standard, ((0, 0), (0, 0), (1, 1), (1, 1)), "edge")
    columns = padded[:, :, :-2] + padded[:, :, 1:-1] + padded[:, :, 2:]
    smooth = (columns[..., :-2] + columns[..., 1:-1] + columns[..., 2:]) / 9
    detail = 4 * (standard - smooth)  # amplified, or training would be slow to notice it
    second = standard if whole.colours is None else _signs_of_paint(images, whole.colours)
    return Inputs(np.concatenate([images, second, detail], axis=1), standard, detail)


def _signs_of_paint(images: Array, colours: Array) -> Array:
    """What marks an occluder of any shape: its colour is common, flat, and has many edges."""
    bins = _bins(images)
    share, edge = (
        np.take_along_axis(table, bins, axis=1).reshape(images[:, 0].shape)
        for table in colours.transpose(1, 0, 2)
    )
    padded = np.pad(images, ((0, 0), (0, 0), (1, 1), (1, 1)), "reflect")
    down = np.abs(np.diff(padded[..., 1:-1], axis=2)).max(axis=1)
    across = np.abs(np.diff(padded[:, :, 1:-1], axis=3)).max(axis=1)
    least = np.minimum(
        np.minimum(down[:, 1:], down[:, :-1]), np.minimum(across[..., 1:], across[..., :-1])
    )
    signs = np.log(share + 5e-4) / 2 + 2.5, np.log(edge + 0.01) + 2, np.log(least + 0.004) / 2 + 1.5
    return np.stack(signs, axis=1)


def _colour_counts(tile: Array, widened: Array) -> Array:
    """(n, 2, bins): how many pixels have each colour, and the sum of their steps up and left."""
    height, width = tile.shape[2:]
    padded = np.pad(widened, ((0, 0), (0, 0), (1, 0), (1, 0)), "edge")
    above, left = padded[..., -height - 1 : -1, -width:], padded[..., -height:, -width - 1 : -1]
    steps = np.maximum(np.abs(tile - above), np.abs(tile - left)).max(axis=1)
    counts = [
        [np.bincount(bins, weights, _LEVELS**3) for weights in (None, each.ravel())]
        for bins, each in zip(_bins(tile), steps, strict=True)
    ]
    return np.array(counts, np.float32)


def _bins(images: Array) -> Array:
    levels = ((images + 1) * (_LEVELS / 2)).clip(0, _LEVELS - 1).astype(np.intp)
    red, green, blue = levels.reshape(len(images), 3, -1).transpose(1, 0, 2)
    return (red * _LEVELS + green) * _LEVELS + blue


def _pooled(values: Any, counts: list[int]) -> Array:
    return np.asarray(np.average(values, axis=0, weights=counts), np.float32)
