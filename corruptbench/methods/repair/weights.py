"""What training carries from round to round, and what it ends with, as plain arrays."""

from typing import NamedTuple

from corruptbench.images import Array


class Layer(NamedTuple):
    kernel: Array  # (out, in, side, side)
    bias: Array


class Trained(NamedTuple):
    layers: list[Layer]  # in the order of `network.layout`

    @property
    def channels(self) -> int:
        return len(self.layers[-1].bias)


class State(NamedTuple):
    """Each array holds one number for each weight: layer by layer, the kernel and then the bias."""

    step: int  # how many have been taken
    channels: int
    weights: Array
    momentum: Array  # the running mean of the gradient
    variance: Array  # and of its square
