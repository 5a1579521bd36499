"""What training carries from round to round, and what it ends with, as plain arrays."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array


class Design(NamedTuple):
    """Each array has a number for each level: full resolution, then half, a quarter and so on."""

    widths: Array  # channels
    encoder_blocks: Array
    decoder_blocks: Array
    channels: int = 3  # of the images
    finds: bool = False  # True if it gives the odds of being overwritten, and no correction
    kinds: int = 0  # of damage that it names in training; with none it filters, and never draws
    rectifies_stem: bool = True  # in a long training that kills most of the first layer

    @property
    def multiple(self) -> int:
        """Of which an image's sides must be."""
        return 2 ** (len(self.widths) - 1)

    @property
    def margin(self) -> int:
        """In pixels. Given the code, nothing further away changes a pixel's output."""
        blocks = (self.encoder_blocks + self.decoder_blocks) @ 2 ** np.arange(len(self.widths))
        reach = 2 * int(blocks) + self.multiple + 4
        return reach + -reach % self.multiple


class Layer(NamedTuple):
    kernel: Array  # (out, in, side, side)
    bias: Array


class Network(NamedTuple):
    design: Design
    layers: list[Layer]  # in the order of `network.layout`


class Trained(NamedTuple):
    restorer: Network
    finders: list[Network]  # one, or none if nothing is filled in

    @property
    def channels(self) -> int:
        return self.restorer.design.channels

    def replacing(self, network: Network) -> "Trained":
        if network.design.finds:
            return self._replace(finders=[network])
        return self._replace(restorer=network)


class State(NamedTuple):
    """The last two have a number for each weight of the network that is being trained."""

    rounds: int  # how many are done
    trained: Trained
    momentum: Array  # the running mean of the gradient
    variance: Array  # and of its square
