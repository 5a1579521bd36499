"""The network, written once: training runs it on torch's tensors, and inference on ONNX's.

An encoder describes the image at three resolutions. The means of its features over the whole image
give a code for the damage, and that code scales and shifts the features of a decoder.
"""

from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.weights import Layer

Maps: TypeAlias = Any  # (n, channels, height, width), with + and *

MULTIPLE = 4  # of which an image's sides must be
REACH = 32  # pixels; given the code, nothing further away changes a pixel's repair

_FINE, _MIDDLE, _COARSE, _CODE = 16, 32, 64, 64  # channels
_LEAST_VARIANCE = 4e-4  # of an image from −1 to 1


class Shape(NamedTuple):
    """A convolution. One of side 2 halves the image, and the others keep its size."""

    before: int
    after: int
    side: int
    gain: float  # of the first weights; a small one starts its branch near zero


class Operations(Protocol):
    def convolve(self, layer: str, maps: Maps) -> Maps: ...

    def relu(self, maps: Maps) -> Maps: ...

    def enlarge(self, maps: Maps) -> Maps:
        """Every four channels become one of twice the height and width."""


def layout(channels: int) -> dict[str, Shape]:
    """Every layer, in the order in which they are stored."""

    def block(name: str, width: int) -> dict[str, Shape]:
        return {
            f"{name}.in": Shape(width, width, 3, 1.2),
            f"{name}.out": Shape(width, width, 3, 0.2),
        }

    def steered(name: str, width: int) -> dict[str, Shape]:
        steering = Shape(_CODE, width, 1, 0.1)
        return {**block(name, width), f"{name}.scale": steering, f"{name}.shift": steering}

    return {
        "stem": Shape(2 * channels, _FINE, 3, 1),
        "to middle": Shape(_FINE, _MIDDLE, 2, 1.4),
        **block("middle", _MIDDLE),
        "to coarse": Shape(_MIDDLE, _COARSE, 2, 1),
        **block("coarse", _COARSE),
        "code.in": Shape(_FINE + _MIDDLE + _COARSE + channels + 1, _CODE, 1, 1.4),
        "code.out": Shape(_CODE, _CODE, 1, 1.4),
        **steered("coarse 1", _COARSE),
        "from coarse": Shape(_COARSE, 4 * _MIDDLE, 1, 0.5),
        **steered("middle 1", _MIDDLE),
        **steered("middle 2", _MIDDLE),
        "from middle": Shape(_MIDDLE, 4 * _FINE, 1, 0.5),
        "contrast": Shape(_CODE, 1, 1, 0.02),
        "correction": Shape(_FINE, channels, 3, 0.02),
    }


def statistics(images: Array) -> Array:
    """(n, channels + 1, 1, 1): each channel's mean, and the log of the deviation from those."""
    mean = images.mean(axis=(2, 3), keepdims=True)
    variance = images.var(axis=(2, 3), keepdims=True).mean(axis=1, keepdims=True)
    return np.concatenate([mean, np.log(variance + _LEAST_VARIANCE) / 2], axis=1)


def standardised(images: Array, statistics: Array) -> Array:
    return (images - statistics[:, :-1]) * np.exp(-statistics[:, -1:])


def encode(do: Operations, both: Maps) -> list[Maps]:
    """The features of standardised images and the images themselves, stacked as channels."""
    fine = do.relu(do.convolve("stem", both))
    middle = _block(do, "middle", do.convolve("to middle", fine))
    return [fine, middle, _block(do, "coarse", do.convolve("to coarse", middle))]


def correction(do: Operations, standard: Maps, features: list[Maps], summary: Maps) -> Maps:
    """What to add to the images. `summary` is each feature's mean above 0, then `statistics`."""
    fine, middle, coarse = features
    code = do.relu(do.convolve("code.out", do.relu(do.convolve("code.in", summary))))
    coarse = _block(do, "coarse 1", coarse, code)
    middle = middle + do.enlarge(do.convolve("from coarse", coarse))
    middle = _block(do, "middle 2", _block(do, "middle 1", middle, code), code)
    fine = fine + do.enlarge(do.convolve("from middle", middle))
    return do.convolve("correction", fine) + do.convolve("contrast", code) * standard


def _block(do: Operations, name: str, maps: Maps, code: Maps | None = None) -> Maps:
    hidden = do.convolve(f"{name}.in", maps)
    if code is not None:
        hidden = hidden * do.convolve(f"{name}.scale", code) + do.convolve(f"{name}.shift", code)
    return maps + do.convolve(f"{name}.out", do.relu(hidden))


def initial_weights(channels: int, rng: np.random.Generator) -> Array:
    values = []
    for name, (before, after, side, gain) in layout(channels).items():
        inputs = before * side * side
        values.append(rng.normal(0, gain / inputs**0.5, after * inputs))
        values.append(np.full(after, name.endswith(".scale")))
    return np.concatenate(values, dtype=np.float32)


def as_layers(weights: Array, channels: int) -> list[Layer]:
    """Views of flat weights. In memory a kernel's inputs come last, which convolves fastest."""
    layers = []
    for before, after, side, _ in layout(channels).values():
        kernel, bias, weights = np.split(weights, np.cumsum([after * side * side * before, after]))
        layers.append(Layer(kernel.reshape(after, side, side, before).transpose(0, 3, 1, 2), bias))
    return layers
