"""TENT (Wang et al., ICLR 2021), as its authors run it on CIFAR-10-C."""

from dataclasses import dataclass
from typing import Any

from corruptbench.columns.adaptation.base import Adaptation, Step
from corruptbench.columns.adaptation.batch_statistics import use_batch_statistics
from corruptbench.errors import InputError
from corruptbench.settings import NonNegative, Positive


@dataclass(frozen=True)
class Tent(Adaptation):
    """Batch statistics, and for each batch one step of Adam down the answers' entropy."""

    rate: Positive = 1e-3
    prior: NonNegative = 0

    def described(self) -> dict[str, Any]:
        return {"kind": "tent", "rate": self.rate, "prior": self.prior}

    def in_words(self) -> str:
        prior = f", with a prior of {self.prior:g} images" * bool(self.prior)
        return f"TENT (rate {self.rate:g}{prior})"

    def start(self, module: Any) -> Step:
        import torch

        layers = use_batch_statistics(module.requires_grad_(False), self.prior)
        free = [p.requires_grad_() for layer in layers for p in layer.parameters(recurse=False)]
        if not free:
            raise InputError(
                "TENT has nothing to adapt: its BatchNorm layers have no scale or shift"
            )
        optimiser = torch.optim.Adam(free, self.rate)

        def step(pixels: Any) -> Any:
            logits = module(pixels)  # the answer is taken before the step
            entropy = -(logits.softmax(1) * logits.log_softmax(1)).sum(1)
            entropy.mean().backward()
            optimiser.step()
            optimiser.zero_grad()
            return logits

        return step
