"""How far a repair is from the clean image."""

import torch


def loss(repaired: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    return (repaired - clean).abs().mean()
