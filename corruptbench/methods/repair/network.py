"""The network, written once: training runs it on torch's tensors, and inference on ONNX's.

An encoder describes the image at three resolutions. The means of its features over the whole image
give a code for the damage, and that code scales and shifts the features of a decoder.
"""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corruptbench.images import Array
from corruptbench.methods.repair.weights import Layer

Maps: TypeAlias = Any  # (n, channels, height, width), with + and *

MULTIPLE = 4  # of which an image's sides must be
SMALLEST_SIDE = 8
MARGIN = 36  # pixels; given the code, nothing further away changes a pixel's repair

_FINE, _MIDDLE, _COARSE, _CODE = 16, 48, 80, 64  # channels
_LEAST_VARIANCE = 4e-4  # of an image from −1 to 1
_LEAST_CURVATURE = 0.01
# (down, across) to half of a pixel's 24 neighbours; the others lie opposite.
_OFFSETS = [offset for offset in product(range(3), range(-2, 3)) if offset > (0, 0)]


class Shape(NamedTuple):
    """A convolution. One of side 2 halves the image, and the others keep its size."""

    before: int
    after: int
    side: int
    gain: float  # of the first weights; a small one starts its branch near zero


class Inputs(NamedTuple):
    stacked: Array  # the images and the next two, as channels
    standard: Array  # the images less their mean, over their deviation
    detail: Array  # that, less its local mean


class Operations(Protocol):
    def convolve(self, layer: str, maps: Maps) -> Maps: ...

    def relu(self, maps: Maps) -> Maps: ...

    def enlarge(self, maps: Maps) -> Maps:
        """Every four channels become one of twice the height and width."""


def layout(channels: int) -> dict[str, Shape]:
    """Every layer, in the order in which they are stored."""

    def block(name: str, width: int) -> dict[str, Shape]:
        first, second = Shape(width, width, 3, 1.2), Shape(width, width, 3, 0.2)
        return {f"{name}.in": first, f"{name}.out": second}

    def steered(name: str, width: int) -> dict[str, Shape]:
        steering = Shape(_CODE, width, 1, 0.1)
        return {**block(name, width), f"{name}.scale": steering, f"{name}.shift": steering}

    statistics = channels + 1 + len(_OFFSETS) + 1
    return {
        "stem": Shape(3 * channels, _FINE, 3, 1),
        "to middle": Shape(_FINE, _MIDDLE, 2, 1.4),
        **block("middle", _MIDDLE),
        "to coarse": Shape(_MIDDLE, _COARSE, 2, 1),
        **block("coarse", _COARSE),
        "code.in": Shape(_FINE + _MIDDLE + _COARSE + statistics, _CODE, 1, 1.4),
        "code.out": Shape(_CODE, _CODE, 1, 1.4),
        **steered("coarse 1", _COARSE),
        "from coarse": Shape(_COARSE, 4 * _MIDDLE, 1, 0.5),
        **steered("middle 1", _MIDDLE),
        **steered("middle 2", _MIDDLE),
        "from middle": Shape(_MIDDLE, 4 * _FINE, 1, 0.5),
        "from fine": Shape(_FINE, _FINE, 1, 0.4),
        "from code": Shape(_CODE, _FINE, 1, 0.1),
        "filters": Shape(channels, _FINE, 5, 1),
        "contrast": Shape(_CODE, 1, 1, 0.02),
        "correction": Shape(_FINE, channels, 3, 0.02),
    }


def statistics(images: Array) -> Array:
    """What is measured on whole images, as (n, measures, 1, 1).

    First come each channel's mean and the log of the deviation from those. Then comes the log of
    the mean second difference along each offset, which shows blur, its direction, and noise.
    """
    return statistics_of_tiles([(images, images)])


def statistics_of_tiles(tiles: Iterable[tuple[Array, Array]]) -> Array:
    """Each tile comes alone, and with the 4 pixels above and left of it that its windows reach."""
    means, variances, roughness, pixels, windows = [], [], [], [], []
    for tile, widened in tiles:
        means.append(tile.mean(axis=(2, 3)))
        variances.append(tile.var(axis=(2, 3)))
        around = sliding_window_view(widened.mean(axis=1), (5, 5), axis=(1, 2))
        twice = 2 * around[..., 2, 2]
        differences = (
            twice - around[..., 2 + y, 2 + x] - around[..., 2 - y, 2 - x] for y, x in _OFFSETS
        )
        roughness.append(np.stack([np.abs(d).mean(axis=(1, 2)) for d in differences], axis=1))
        pixels.append(tile[0, 0].size)
        windows.append(twice[0].size)
    mean, sizes = _pooled(means, pixels), _pooled(roughness, windows)
    variance = _pooled(np.add(variances, (means - mean) ** 2), pixels)
    deviation = np.sqrt(variance.mean(axis=1, keepdims=True) + _LEAST_VARIANCE)
    curvature = np.log((sizes / deviation + _LEAST_CURVATURE) / np.linalg.norm(_OFFSETS, axis=1))
    level = curvature.mean(axis=1, keepdims=True)
    # The factors and the offset bring each to about mean 0 and variance 1.
    measures = mean, np.log(deviation), 5 * (curvature - level), 2 * (level + 1.2)
    return np.concatenate(measures, axis=1, dtype=np.float32)[..., None, None]


def _pooled(values: Any, counts: list[int]) -> Array:
    return np.asarray(np.average(values, axis=0, weights=counts), np.float32)


def inputs(images: Array, statistics: Array) -> Inputs:
    """Of whole images, or of a tile with the whole's `statistics`."""
    channels = images.shape[1]
    standard = (images - statistics[:, :channels]) * np.exp(-statistics[:, [channels]])
    padded = np.pad(standard, ((0, 0), (0, 0), (1, 1), (1, 1)), "edge")
    columns = padded[:, :, :-2] + padded[:, :, 1:-1] + padded[:, :, 2:]
    smooth = (columns[..., :-2] + columns[..., 1:-1] + columns[..., 2:]) / 9
    detail = 4 * (standard - smooth)  # amplified, or training would be slow to notice it
    return Inputs(np.concatenate([images, standard, detail], axis=1), standard, detail)


def encode(do: Operations, stacked: Maps) -> list[Maps]:
    """Features at full, half and quarter resolution."""
    fine = do.relu(do.convolve("stem", stacked))
    middle = _block(do, "middle", do.convolve("to middle", fine))
    return [fine, middle, _block(do, "coarse", do.convolve("to coarse", middle))]


def correction(
    do: Operations, standard: Maps, detail: Maps, features: list[Maps], summary: Maps
) -> Maps:
    """What to add to the images. `summary` is each feature's mean above 0, then `statistics`.

    The decoder gives each pixel its own mixture of linear filters. So to sharpen or to smooth, it
    need only say how much, and not draw the image again.
    """
    fine, middle, coarse = features
    code = do.relu(do.convolve("code.out", do.relu(do.convolve("code.in", summary))))
    coarse = _block(do, "coarse 1", coarse, code)
    middle = middle + do.enlarge(do.convolve("from coarse", coarse))
    middle = _block(do, "middle 2", _block(do, "middle 1", middle, code), code)
    gains = do.enlarge(do.convolve("from middle", middle)) + do.convolve("from fine", fine)
    filtered = (gains + do.convolve("from code", code)) * do.convolve("filters", detail)
    return do.convolve("correction", filtered) + do.convolve("contrast", code) * standard


def _block(do: Operations, name: str, maps: Maps, code: Maps | None = None) -> Maps:
    hidden = do.convolve(f"{name}.in", maps)
    if code is not None:
        hidden = hidden * do.convolve(f"{name}.scale", code) + do.convolve(f"{name}.shift", code)
    return maps + do.convolve(f"{name}.out", do.relu(hidden))


def initial_weights(channels: int, rng: np.random.Generator) -> Array:
    values: list[Any] = []
    for name, (before, after, side, gain) in layout(channels).items():
        fan_in = before * side * side
        values.append(rng.normal(0, gain / fan_in**0.5, after * fan_in))
        # A factor that starts at 1 lets the other through: every scale, and every second filter.
        values.append(np.arange(after) % 2 if name == "filters" else [".scale" in name] * after)
    return np.concatenate(values, dtype=np.float32)


def as_layers(weights: Array, channels: int) -> list[Layer]:
    """Views of flat weights. In memory a kernel's inputs come last, which convolves fastest."""
    layers = []
    for before, after, side, _ in layout(channels).values():
        kernel, bias, weights = np.split(weights, np.cumsum([after * side * side * before, after]))
        layers.append(Layer(kernel.reshape(after, side, side, before).transpose(0, 3, 1, 2), bias))
    return layers
