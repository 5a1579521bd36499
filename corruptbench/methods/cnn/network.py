"""The network as a function of its weights, on a GPU where there is one."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from torch.nn import functional

from corruptbench.images import Array
from corruptbench.methods.cnn.weights import Convolution, Network

Tensors: TypeAlias = Any  # a `Network` with tensors in place of its arrays

_LEAST_VARIANCE = 1e-4  # of an image: about one grey level, squared
_FEATURE_NORM = 8.0  # so that one learning rate suits the last layer, however wide it is


def logits(network: Tensors, images: torch.Tensor, training: bool = False) -> torch.Tensor:
    """Each class's score. Training updates every layer's `mean` and `variance` in place."""
    maps = functional.layer_norm(images, images.shape[1:], eps=_LEAST_VARIANCE)
    maps = maps.contiguous(memory_format=torch.channels_last)
    for kernel, scale, offset, mean, variance, stride, pool in network.convolutions:
        maps = functional.conv2d(maps, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        if pool > 1:
            maps = functional.max_pool2d(maps, pool, ceil_mode=True)
        maps = functional.batch_norm(maps, mean, variance, scale, offset, training).relu_()
    features = maps.permute(0, 2, 3, 1).flatten(1)
    features = features * (_FEATURE_NORM / features.shape[1] ** 0.5)
    return functional.linear(features, network.weights, network.bias)


def scores(network: Tensors, images: Array) -> Array:
    """The logits of a trained network, as doubles."""
    with torch.inference_mode():
        return logits(network, as_batch(images)).cpu().double().numpy()


def as_batch(images: Array) -> torch.Tensor:
    """From (n, height, width) or (n, height, width, channels) to (n, channels, height, width)."""
    channels_last = images[..., None] if images.ndim == 3 else images
    return as_tensor(channels_last).permute(0, 3, 1, 2)


def as_tensor(values: Array, kind: type = np.float32) -> torch.Tensor:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.from_numpy(np.array(values, kind, order="C")).to(device)


def as_tensors(network: Network) -> Tensors:
    def convert(values: Array) -> torch.Tensor:
        layout = torch.channels_last if values.ndim == 4 else torch.contiguous_format
        return as_tensor(values).contiguous(memory_format=layout)

    return _converted(network, convert)


def as_arrays(network: Tensors) -> Network:
    return _converted(network, lambda values: values.detach().cpu().numpy().copy())


def _converted(network: Network, convert: Callable[[Any], Any]) -> Network:
    layers = [
        Convolution._make([*map(convert, layer[:-2]), layer.stride, layer.pool])
        for layer in network.convolutions
    ]
    return Network(layers, convert(network.weights), convert(network.bias))
