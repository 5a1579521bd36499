"""How far a repair is from the clean image, by a measure that needs no classifier and no label."""

import torch
from torch.nn import functional

_SIDE = 3
_MOST_FILTERS = 16
_LEAST_VARIANCE = 0.004  # whitening stops short of amplifying what is fainter
_WINDOW = 5
_TEXTURE_WEIGHT = 3.0


def whitening_filters(clean: torch.Tensor) -> torch.Tensor:
    """The leading principal components of small patches, each over its deviation."""
    patches = functional.unfold(clean, _SIDE).transpose(0, 1).flatten(1)
    variances, components = torch.linalg.eigh(patches.double().cov())
    filters = (components / (variances + _LEAST_VARIANCE).sqrt()).T[-_MOST_FILTERS:].float()
    shape = len(filters), clean.shape[1], _SIDE, _SIDE
    return filters.reshape(shape).contiguous(memory_format=torch.channels_last)


def loss(repaired: torch.Tensor, clean: torch.Tensor, filters: torch.Tensor) -> torch.Tensor:
    """|y − x| + |Wy − Wx| + 3 |P(|Wy| − |Wx|)|, for filters W and a local mean P.

    The first two terms smooth away whatever is uncertain. The third asks for as much texture as
    the original has, without asking where exactly it lies.
    """
    found, wanted = (functional.conv2d(images, filters) for images in (repaired, clean))
    texture = functional.avg_pool2d(found.abs() - wanted.abs(), _WINDOW, ceil_mode=True)
    pixels, edges = (repaired - clean).abs().mean(), (found - wanted).abs().mean()
    return pixels + edges + _TEXTURE_WEIGHT * texture.abs().mean()
