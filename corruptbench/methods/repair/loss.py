"""What training minimises. None of it needs a classifier or a class label."""

import torch
from torch.nn import functional

from corruptbench.methods.repair.network import USUAL_ODDS

_SIDE = 3
_MOST_FILTERS = 16
_LEAST_VARIANCE = 0.004  # whitening stops short of amplifying what is fainter
_WINDOW = 5
_TEXTURE_WEIGHT = 3.0
_INTACT_WEIGHT = 4.0
_NAMING_WEIGHT = 0.5
_LEAST_ERROR = 2e-4  # a mean square, at 43 dB


def whitening_filters(clean: list[torch.Tensor]) -> torch.Tensor:
    """The leading principal components of small patches, each over its deviation."""
    patches = torch.cat([functional.unfold(c, _SIDE).transpose(0, 1).flatten(1) for c in clean], 1)
    variances, components = torch.linalg.eigh(patches.double().cov())
    filters = (components / (variances + _LEAST_VARIANCE).sqrt()).T[-_MOST_FILTERS:].float()
    shape = len(filters), -1, _SIDE, _SIDE
    return filters.reshape(shape).contiguous(memory_format=torch.channels_last)


def finder_loss(odds: torch.Tensor, overwritten: torch.Tensor) -> torch.Tensor:
    """Cross-entropy. An image with nothing overwritten counts for more, as it does in life."""
    weights = torch.where(overwritten.any(dim=(2, 3), keepdim=True), 1.0, _INTACT_WEIGHT)
    return functional.binary_cross_entropy_with_logits(odds, overwritten.float(), weights)


def naming_loss(odds: torch.Tensor, kinds: torch.Tensor) -> torch.Tensor:
    """The code must tell which kinds of damage were done. Without this, most of its units die."""
    odds = odds.flatten(1).float() + USUAL_ODDS
    return _NAMING_WEIGHT * functional.binary_cross_entropy_with_logits(odds, kinds.float())


def photograph_loss(repaired: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    """Each image's root mean square error, and that of its steps down and across.

    It is smooth at 0. A kink there lets the clean examples switch most of the network off.
    """
    error = repaired - clean
    terms = error, error.diff(dim=2), error.diff(dim=3)
    return sum((term.square().mean((1, 2, 3)) + _LEAST_ERROR).sqrt().mean() for term in terms)


def thumbnail_loss(
    repaired: torch.Tensor, clean: torch.Tensor, filters: torch.Tensor
) -> torch.Tensor:
    """|y − x| + |Wy − Wx| + 3 |P(|Wy| − |Wx|)|, for filters W and a local mean P.

    The first two terms smooth away whatever is uncertain. The third asks for as much texture as
    the original has, without asking where exactly it lies.
    """
    # Filtering the difference keeps a small one exact in low precision.
    error, wanted = (functional.conv2d(images, filters) for images in (repaired - clean, clean))
    texture = functional.avg_pool2d((wanted + error).abs() - wanted.abs(), _WINDOW, ceil_mode=True)
    pixels, edges = (repaired - clean).abs().mean(), error.abs().mean()
    return pixels + edges + _TEXTURE_WEIGHT * texture.abs().mean()
