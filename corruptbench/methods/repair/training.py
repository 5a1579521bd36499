"""Gradient steps: Muon (Jordan et al., 2024) for the hidden kernels, and Adam for the rest."""

import numpy as np
import torch
from torch.nn import functional

from corruptbench.images import Array
from corruptbench.methods.repair import network
from corruptbench.methods.repair.examples import Examples
from corruptbench.methods.repair.loss import loss, whitening_filters
from corruptbench.methods.repair.weights import State

_MUON_RATE, _ADAM_RATE = 0.01, 0.003  # for a short training; a longer one takes smaller steps
_SHORT = 600  # steps
_WARM_UP, _COOL_DOWN = 0.03, 0.7  # shares of the steps
_MOMENTUM_DECAY, _VARIANCE_DECAY = 0.95, 0.99
_WEIGHT_DECAY = 0.02
_FEWEST_MUON_OUTPUTS = 8  # the last layers have fewer
_QUINTIC = 3.4445, -4.775, 2.0315  # five of its iterations take most of (0, 1] near to 1


class TorchOperations:
    """The network's operations, on tensors that share the memory of flat `weights`."""

    def __init__(self, weights: Array, channels: int) -> None:
        self.parameters = [values.requires_grad_() for values in _views(weights, channels)]
        pairs = zip(self.parameters[::2], self.parameters[1::2], strict=True)
        self._layers = dict(zip(network.layout(channels), pairs, strict=True))

    def convolve(self, layer: str, maps: torch.Tensor) -> torch.Tensor:
        kernel, bias = self._layers[layer]
        side = kernel.shape[-1]
        return functional.conv2d(maps, kernel, bias, 2 - side % 2, (side - 1) // 2)

    def relu(self, maps: torch.Tensor) -> torch.Tensor:
        return maps.relu()

    def enlarge(self, maps: torch.Tensor) -> torch.Tensor:
        return functional.pixel_shuffle(maps, 2)

    def repaired(self, images: Array) -> torch.Tensor:
        """Of (n, channels, height, width) images."""
        statistics = network.statistics(images)
        stacked, standard, detail = map(_tensor, network.inputs(images, statistics))
        features = network.encode(self, stacked)
        means = [maps.relu().mean((2, 3), keepdim=True) for maps in features]
        summary = torch.cat([*means, _tensor(statistics)], dim=1)
        return _tensor(images) + network.correction(self, standard, detail, features, summary)


def train(start: State, examples: Examples, until: int, steps: int) -> State:
    """Go on from `start` to step `until`, of a schedule that ends at `steps`."""
    weights, momentum, variance = (np.array(values, np.float32) for values in start[2:])
    model = TorchOperations(weights, start.channels)
    moments = _views(momentum, start.channels), _views(variance, start.channels)
    filters = whitening_filters(torch.cat([_tensor(examples.batch()[1]) for _ in range(8)]))
    for step in range(start.step + 1, until + 1):
        damaged, clean = examples.batch()
        with torch.enable_grad():  # the caller, or a plug-in, may have turned gradients off
            error = loss(model.repaired(damaged), _tensor(clean), filters)
            gradients = torch.autograd.grad(error, model.parameters)
        # Every batch counts alike, so that an odd one cannot take over the momentum.
        norm = torch.nn.utils.get_total_norm(gradients) + 1e-12
        for values, gradient, *running in zip(model.parameters, gradients, *moments, strict=True):
            _update(values.detach(), gradient / norm, running, step, _pace(step, steps))
    return State(until, start.channels, weights, momentum, variance)


def _pace(step: int, steps: int) -> float:
    """The share of the full learning rates: a short rise, a plateau, and a straight fall to 0."""
    done = (step - 0.5) / steps
    return min(done / _WARM_UP, 1, (1 - done) / _COOL_DOWN) * min(_SHORT / steps, 1) ** 0.25


def _update(
    values: torch.Tensor,
    gradient: torch.Tensor,
    running: list[torch.Tensor],
    step: int,
    pace: float,
) -> None:
    mean, square = running
    mean.lerp_(gradient, 1 - _MOMENTUM_DECAY)
    if values.ndim == 1 or len(values) < _FEWEST_MUON_OUTPUTS:
        square.lerp_(gradient.square(), 1 - _VARIANCE_DECAY)
        unbiased = (1 - _VARIANCE_DECAY**step) ** 0.5 / (1 - _MOMENTUM_DECAY**step)
        values.addcdiv_(mean, square.sqrt().add_(1e-9), value=-_ADAM_RATE * pace * unbiased)
        return
    ahead = gradient.lerp(mean, _MOMENTUM_DECAY).permute(0, 2, 3, 1)
    change = orthogonalised(ahead.flatten(1))
    rate, tallness = _MUON_RATE * pace, max(1, change.shape[0] / change.shape[1])
    values.mul_(1 - rate * _WEIGHT_DECAY)
    values.sub_(change.reshape(ahead.shape).permute(0, 3, 1, 2), alpha=rate * tallness**0.5)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """About UVᵀ, where the matrix is USVᵀ. torch's own Muon uses bfloat16, which most CPUs lack."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = gram.addmm(gram, gram, beta=cubic, alpha=quintic)
        matrix = matrix.addmm(polynomial, matrix, beta=linear)
    return matrix


def _views(flat: Array, channels: int) -> list[torch.Tensor]:
    layers = network.as_layers(flat, channels)
    return [torch.from_numpy(values) for layer in layers for values in layer]


def _tensor(maps: Array) -> torch.Tensor:
    return torch.from_numpy(maps).contiguous(memory_format=torch.channels_last)
