"""Training one of the two networks, while the other stands still."""

from contextlib import AbstractContextManager

import numpy as np
import torch
from torch.nn import functional

from corruptbench.images import Array
from corruptbench.methods.repair import cues, fill, loss, network, optimiser
from corruptbench.methods.repair.examples import Batch, Examples
from corruptbench.methods.repair.features import FeatureLoss
from corruptbench.methods.repair.weights import Design, Network, State, Trained

_LIGHT_DAMAGE = 0.003  # a mean square, at 31 dB. Up to it, a loss on features only costs fidelity


class TorchOperations:
    """A network's operations, on tensors that share the memory of the flat `weights`."""

    def __init__(self, start: Network) -> None:
        self.design, self.weights = start.design, network.as_flat(start)
        self.parameters = [values.requires_grad_() for values in _views(self.weights, self.design)]
        pairs = zip(self.parameters[::2], self.parameters[1::2], strict=True)
        self._layers = dict(zip(network.layout(self.design), pairs, strict=True))

    def convolve(self, layer: str, maps: torch.Tensor) -> torch.Tensor:
        kernel, bias = self._layers[layer]
        side = kernel.shape[-1]
        return functional.conv2d(maps, kernel, bias, 2 - side % 2, (side - 1) // 2)

    def relu(self, maps: torch.Tensor) -> torch.Tensor:
        return maps.relu()

    def enlarge(self, maps: torch.Tensor) -> torch.Tensor:
        return functional.pixel_shuffle(maps, 2)

    def output(self, images: Array, size: float) -> tuple[torch.Tensor, torch.Tensor]:
        """And the code. Of (n, 3, height, width) crops, from pictures whose side is `size`."""
        survey = cues.survey([(images, images)], size, self.design.finds)
        stacked, standard, detail = map(_tensor, cues.inputs(images, survey))
        features = network.encode(self, stacked)
        means = [maps.relu().mean((2, 3), keepdim=True) for maps in features]
        summary = torch.cat([*means, _tensor(survey.statistics)], dim=1)
        code = network.code_for(self, summary)
        return network.decode(self, standard, detail, features, code).float(), code


class Objective:
    """A stage's loss on a batch, for the network that it trains."""

    def __init__(self, trained: Trained, examples: Examples) -> None:
        self._stage = stage = examples.stage
        self.model = TorchOperations(trained.finders[0] if stage.finds else trained.restorer)
        self._finders = [TorchOperations(f) for f in trained.finders if stage.share_covered]
        self._filters = loss.whitening_filters([_tensor(examples.batch().clean) for _ in range(4)])
        self._features = FeatureLoss() if stage.feature_weight else None

    def __call__(self, batch: Batch) -> torch.Tensor:
        if self._stage.finds:
            odds, _ = self.model.output(batch.damaged, batch.size)
            return loss.finder_loss(odds, torch.from_numpy(batch.overwritten))
        given, clean = self._filled(batch), _tensor(batch.clean)
        change, code = self.model.output(given, batch.size)
        repaired = _tensor(given) + change
        error = loss.naming_loss(self.model.convolve("kinds", code), torch.from_numpy(batch.kinds))
        if batch.size <= network.LARGEST_THUMBNAIL:
            error = error + loss.thumbnail_loss(repaired, clean, self._filters)
        else:
            error = error + loss.photograph_loss(repaired, clean)
        is_heavy = np.square(given - batch.clean).mean(axis=(1, 2, 3)) > _LIGHT_DAMAGE
        if self._features and is_heavy.sum() > 1:
            distance = self._features(repaired[is_heavy], clean[is_heavy])
            error = error + self._stage.feature_weight * float(is_heavy.mean()) * distance
        return error

    @torch.no_grad()
    def _filled(self, batch: Batch) -> Array:
        """The restorer learns from what the finder leaves it, mistakes and all."""
        images = batch.damaged
        for finder in self._finders:
            hidden = finder.output(images, batch.size)[0].sigmoid()[:, 0].numpy() > fill.THRESHOLD
            images = fill.filled(images.transpose(0, 2, 3, 1), hidden).transpose(0, 3, 1, 2)
        return np.ascontiguousarray(images)


def train(start: State, examples: Examples, steps: range) -> State:
    """Take these steps of the examples' stage, which count from 1."""
    stage, objective = examples.stage, Objective(start.trained, examples)
    model = objective.model
    momentum, variance = (
        np.zeros_like(model.weights) if steps.start == 1 else np.array(values)
        for values in (start.momentum, start.variance)
    )
    moments = _views(momentum, model.design), _views(variance, model.design)
    for step in steps:
        with torch.enable_grad(), _fastest_precision():  # a plug-in may have turned gradients off
            error = objective(examples.batch())
        gradients = torch.autograd.grad(error, model.parameters)
        # Every batch counts alike, so that an odd one cannot take over the momentum.
        norm = torch.nn.utils.get_total_norm(gradients) + 1e-12
        pace = stage.pace * optimiser.schedule(step, stage.steps)
        with _fastest_precision():
            for values, gradient, *running in zip(
                model.parameters, gradients, *moments, strict=True
            ):
                optimiser.update(values.detach(), gradient / norm, running, step, pace)
    trained = start.trained.replacing(network.from_flat(model.weights, model.design))
    return State(start.rounds + 1, trained, momentum, variance)


@torch.no_grad()
def mean_loss(trained: Trained, examples: Examples, batches: int) -> float:
    objective = Objective(trained, examples)
    with _fastest_precision():
        return float(np.mean([objective(examples.batch()).item() for _ in range(batches)]))


def _fastest_precision() -> AbstractContextManager[object]:
    """bfloat16 doubles the speed where the processor has it, and is far slower elsewhere."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def _views(flat: Array, design: Design) -> list[torch.Tensor]:
    layers = network.from_flat(flat, design).layers
    return [torch.from_numpy(values) for layer in layers for values in layer]


def _tensor(maps: Array) -> torch.Tensor:
    return torch.from_numpy(maps).contiguous(memory_format=torch.channels_last)
