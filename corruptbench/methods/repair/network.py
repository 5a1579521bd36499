"""The two networks, written once: training runs them on torch's tensors, and inference on ONNX's.

Both are U-Nets. The means of the encoder's features over the whole image give a code for the
damage, and that code scales and shifts the decoder's features. They differ in their last layers.
"""

from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.repair.cues import statistics_count
from corruptbench.methods.repair.weights import Design, Layer, Network

Maps: TypeAlias = Any  # (n, channels, height, width), with + and *

RESTORER = Design(
    np.array([16, 32, 64, 128]),
    np.array([0, 1, 1, 1]),
    np.array([0, 2, 2, 1]),
    kinds=18,
    rectifies_stem=False,
)
FINDER = Design(
    np.array([16, 32, 48, 64]), np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), finds=True
)
SMALLEST_SIDE, LARGEST_THUMBNAIL = 8, 48
USUAL_ODDS = -2.5  # log odds of a kind of damage, to which the layer `kinds` adds

_CODE = 64  # channels


class Shape(NamedTuple):
    """A convolution. One of side 2 halves the image, and the others keep its size."""

    before: int
    after: int
    side: int
    gain: float  # of the first weights; a small one starts its branch near zero


class Operations(Protocol):
    design: Design

    def convolve(self, layer: str, maps: Maps) -> Maps: ...

    def relu(self, maps: Maps) -> Maps: ...

    def enlarge(self, maps: Maps) -> Maps:
        """Every four channels become one of twice the height and width."""


def layout(design: Design) -> dict[str, Shape]:
    """Every layer, in the order in which they are stored."""
    widths, channels = design.widths.tolist(), design.channels
    fine, levels = widths[0], range(1, len(widths))

    def block(name: str, width: int) -> dict[str, Shape]:
        first, second = Shape(width, width, 3, 1.2), Shape(width, width, 3, 0.2)
        return {f"{name}.in": first, f"{name}.out": second}

    layers = {"stem": Shape(3 * channels, fine, 3, 1)}
    for level in levels:
        layers[f"down {level}"] = Shape(widths[level - 1], widths[level], 2, 1.2)
        for number in range(design.encoder_blocks[level]):
            layers |= block(f"encoder {level}.{number}", widths[level])
    layers["code.in"] = Shape(sum(widths) + statistics_count(channels), _CODE, 1, 1.4)
    layers["code.out"] = Shape(_CODE, _CODE, 1, 1.4)
    for level in reversed(levels):
        for number in range(design.decoder_blocks[level]):
            name, steering = f"decoder {level}.{number}", Shape(_CODE, widths[level], 1, 0.1)
            layers |= block(name, widths[level])
            layers |= {f"{name}.scale": steering, f"{name}.shift": steering}
        layers[f"up {level}"] = Shape(widths[level], 4 * widths[level - 1], 1, 0.5)
    layers |= {"from fine": Shape(fine, fine, 1, 0.4), "from code": Shape(_CODE, fine, 1, 0.1)}
    if design.finds:
        return layers | {"hidden": Shape(fine, fine, 1, 1.4), "odds": Shape(fine, 1, 1, 0.5)}
    if design.kinds:
        layers["kinds"] = Shape(_CODE, design.kinds, 1, 0.5)
        layers["drawn"] = Shape(widths[1], 4 * channels, 3, 0.1)
    return layers | {
        "filters": Shape(channels, fine, 5, 1),
        "contrast": Shape(_CODE, 1, 1, 0.02),
        "correction": Shape(fine, channels, 3, 0.02),
    }


def encode(do: Operations, stacked: Maps) -> list[Maps]:
    """The features of each level."""
    fine = do.convolve("stem", stacked)
    features = [do.relu(fine) if do.design.rectifies_stem else fine]
    for level in range(1, len(do.design.widths)):
        maps = do.convolve(f"down {level}", features[-1])
        for number in range(do.design.encoder_blocks[level]):
            maps = _block(do, f"encoder {level}.{number}", maps)
        features.append(maps)
    return features


def code_for(do: Operations, summary: Maps) -> Maps:
    """`summary` is each feature's mean above 0, then the survey's statistics."""
    return do.relu(do.convolve("code.out", do.relu(do.convolve("code.in", summary))))


def decode(do: Operations, standard: Maps, detail: Maps, features: list[Maps], code: Maps) -> Maps:
    """The finder's log odds that a pixel was overwritten, or what the restorer adds to the images.

    The restorer gives each pixel its own mixture of linear filters, so to sharpen or to smooth it
    need only say how much. What no filter can give, it draws at half the resolution.
    """
    skips = [do.convolve("from fine", features[0]), *features[1:]]
    maps = skips[-1]
    for level in reversed(range(1, len(skips))):
        for number in range(do.design.decoder_blocks[level]):
            maps = _block(do, f"decoder {level}.{number}", maps, code)
        coarser, maps = maps, skips[level - 1] + do.enlarge(do.convolve(f"up {level}", maps))
    maps = maps + do.convolve("from code", code)
    if do.design.finds:
        return do.convolve("odds", do.relu(do.convolve("hidden", do.relu(maps))))
    filtered = maps * do.convolve("filters", detail)
    change = do.convolve("correction", filtered) + do.convolve("contrast", code) * standard
    return change + do.enlarge(do.convolve("drawn", coarser)) if do.design.kinds else change


def _block(do: Operations, name: str, maps: Maps, code: Maps | None = None) -> Maps:
    hidden = do.convolve(f"{name}.in", maps)
    if code is not None:
        hidden = hidden * do.convolve(f"{name}.scale", code) + do.convolve(f"{name}.shift", code)
    return maps + do.convolve(f"{name}.out", do.relu(hidden))


def untrained(design: Design, rng: np.random.Generator) -> Network:
    values: list[Any] = []
    for name, (before, after, side, gain) in layout(design).items():
        fan_in = before * side * side
        values.append(rng.normal(0, gain / fan_in**0.5, after * fan_in))
        # A factor that starts at 1 lets the other through: every scale, and every second filter.
        values.append(np.arange(after) % 2 if name == "filters" else [".scale" in name] * after)
    return from_flat(np.concatenate(values, dtype=np.float32), design)


def from_flat(weights: Array, design: Design) -> Network:
    """Views of flat weights. In memory a kernel's inputs come last, which convolves fastest."""
    layers = []
    for before, after, side, _ in layout(design).values():
        kernel, bias, weights = np.split(weights, np.cumsum([after * side * side * before, after]))
        layers.append(Layer(kernel.reshape(after, side, side, before).transpose(0, 3, 1, 2), bias))
    return Network(design, layers)


def as_flat(network: Network) -> Array:
    pairs = [(kernel.transpose(0, 2, 3, 1).ravel(), bias) for kernel, bias in network.layers]
    return np.concatenate([values for pair in pairs for values in pair], dtype=np.float32)
