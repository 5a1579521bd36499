"""Normalising by the test batch's statistics (Schneider et al., NeurIPS 2020)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from corruptbench.columns.adaptation.base import Adaptation, Step
from corruptbench.errors import InputError
from corruptbench.settings import NonNegative


@dataclass(frozen=True)
class BatchStatistics(Adaptation):
    """Batch normalisation by each test batch, with the training statistics as `prior` images."""

    prior: NonNegative = 0

    def described(self) -> dict[str, Any]:
        return {"kind": "batch-statistics", "prior": self.prior}

    def in_words(self) -> str:
        return "batch statistics" + f" with a prior of {self.prior:g} images" * bool(self.prior)

    def start(self, module: Any) -> Step:
        import torch

        use_batch_statistics(module, self.prior)
        return torch.no_grad()(module.forward)


def use_batch_statistics(module: Any, prior: float) -> list[Any]:
    """Gives the layers that it changed."""
    from torch.nn.modules.batchnorm import _BatchNorm

    layers = [layer for layer in module.modules() if isinstance(layer, _BatchNorm)]
    if not layers:
        raise InputError(
            "it has nothing to adapt: it has no BatchNorm layer. Transformers have none, and in an "
            "export or TorchScript they are fixed; leave out `adapt`, or give your own module:Class"
        )
    for layer in layers:
        # A subclass may add an activation, so its own `forward` still runs.
        layer.forward = partial(_normalised, layer, layer.forward, prior)
    return layers


def _normalised(layer: Any, forward: Any, prior: float, maps: Any) -> Any:
    """μ = (N μ_train + n μ_batch) / (N + n) for a batch of n, and the variance likewise."""
    import torch

    stored = layer.running_mean, layer.running_var
    if prior and layer.running_mean is not None:
        axes, share = [0, *range(2, maps.ndim)], len(maps) / (prior + len(maps))
        variance, mean = torch.var_mean(maps.detach(), axes, correction=0)
        layer.running_mean = stored[0].lerp(mean, share)
        layer.running_var = stored[1].lerp(variance, share)
    elif maps.numel() > maps.shape[1]:  # one value has no statistics, so training's serve
        layer.running_mean = layer.running_var = None  # torch then takes the batch's
    try:
        return forward(maps)
    finally:
        layer.running_mean, layer.running_var = stored
