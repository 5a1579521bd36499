"""The module that an adaptation is given. Importing this imports torch."""

from collections.abc import Callable
from typing import Any

import torch

from corruptbench.columns.networks.outputs import named
from corruptbench.columns.networks.sanity import Scaling
from corruptbench.images import Array


class FromPixels(torch.nn.Module):
    """From pixels of 0 to 1 to logits, whatever `network` itself takes and gives."""

    def __init__(
        self, network: Any, prepare: Callable[[Any], Any], output: str, unit: int | None
    ) -> None:
        super().__init__()
        self.network = network
        self._prepare, self._output, self._unit = prepare, output, unit

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        scores = named(self.network(self._prepare(pixels)))[self._output].flatten(1).float()
        return scores if self._unit is None else (scores / self._unit).clamp(min=1e-30).log()


def colour_map(
    scaling: Scaling, colours: tuple[Array, Array] | None, dtype: torch.dtype
) -> Callable[[torch.Tensor], torch.Tensor]:
    """From pixels of 0 to 1 to what the network takes, as a frozen column would give it."""

    def prepared(pixels: torch.Tensor) -> torch.Tensor:
        mean, std = (pixels.new_tensor(values).view(-1, 1, 1) for values in scaling[:2])
        maps = ((pixels.flip(1) if scaling.bgr else pixels) - mean) / std
        if colours:
            matrix, offset = map(pixels.new_tensor, colours)
            maps = torch.nn.functional.conv2d(maps, matrix[..., None, None], offset)
        return maps.to(dtype)

    return prepared
