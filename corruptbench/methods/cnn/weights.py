"""The network's architecture and weights, as plain arrays."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array

_HALVED_FROM = 24  # pixels; a stride in the first layer makes all the others four times cheaper
_LAST_SIDE = 4
_WIDEST = 8  # times the first layer


class Convolution(NamedTuple):
    """A convolution, then max-pooling, batch normalisation and ReLU."""

    kernel: Array  # (out, in, side, side)
    scale: Array  # (out,), as are the next three
    offset: Array
    mean: Array
    variance: Array
    stride: int
    pool: int  # 1 for none


class Network(NamedTuple):
    convolutions: list[Convolution]
    weights: Array  # (classes, height · width · channels of the last layer)
    bias: Array


class Trained(NamedTuple):
    network: Network
    temperature: float  # the probabilities are softmax(logits / temperature)
    best_epoch: int  # counted from 1
    epochs: int  # the length of the learning rate's cycle


def initial_network(
    shape: tuple[int, ...], classes: int, width: int, rng: np.random.Generator
) -> Network:
    """For (height, width, channels) images: a first layer or two, then pairs of 3×3 layers.

    Each pair doubles the channels and halves the map, until the map is 4×4 or smaller.
    """
    size = np.array(shape[:2])
    if size.min() >= _HALVED_FROM:
        layers = [_convolution(shape[2], width, rng, side=5, stride=2, pool=2)]
    else:  # one layer cannot tell a stroke from noise, and the pooling would keep the noise
        layers = [_convolution(shape[2], width, rng), _convolution(width, width, rng, pool=2)]
    size, first = -(-size // (2 * layers[0].stride)), len(layers)
    while True:
        before = len(layers[-1].kernel)
        channels = min(2 * before, _WIDEST * width)
        is_last = size.max() <= _LAST_SIDE and len(layers) > first
        pool = 2 if size.max() > _LAST_SIDE else 1
        layers.append(_convolution(before, channels, rng))
        layers.append(_convolution(channels, channels, rng, pool=pool))
        if is_last:
            break
        size = -(-size // pool)
    weights = np.zeros((classes, size.prod() * channels), np.float32)
    return Network(layers, weights, np.zeros(classes, np.float32))


def _convolution(
    before: int, after: int, rng: np.random.Generator, side: int = 3, stride: int = 1, pool: int = 1
) -> Convolution:
    # Batch normalisation makes a kernel's size irrelevant, and small kernels learn sooner.
    bound = (before * side * side) ** -0.5
    kernel = rng.uniform(-bound, bound, (after, before, side, side)).astype(np.float32)
    scale, offset, mean, variance = (np.full(after, value, np.float32) for value in (1, 0, 0, 1))
    return Convolution(kernel, scale, offset, mean, variance, stride, pool)
