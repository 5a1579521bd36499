"""AdamW on one cycle of the learning rate, stopped early by the loss on held-out images."""

import numpy as np
import torch
from scipy.special import log_softmax
from torch.nn import functional

from corruptbench.images import Array, chunks
from corruptbench.methods.cnn.network import (
    Tensors,
    as_arrays,
    as_batch,
    as_tensor,
    as_tensors,
    logits,
    scores,
)
from corruptbench.methods.cnn.sampling import Versions, random_warps, split
from corruptbench.methods.cnn.weights import Network, Trained
from corruptbench.methods.maths.temperature import fit_temperature
from corruptbench.methods.training_set import TrainingSet

_BATCH = 64
_PEAK_RATE = 0.02
_WARM_UP = 0.15  # of the steps
_WEIGHT_DECAY = 0.1
_LABEL_SMOOTHING = 0.1


def train_network(
    start: Network, train: TrainingSet, epochs: int, flip: bool, rng: np.random.Generator
) -> Trained:
    """The network after its best epoch. An epoch shows one version of each original."""
    versions = Versions.of(train)
    known, held_out = split(train.labels[versions.clean], rng)
    unseen = train.take(versions.draw(held_out, rng))
    is_copy = ~np.isin(np.arange(len(train)), versions.clean)
    network = as_tensors(start)
    optimiser = _optimiser(network)
    steps = -(-len(known) // _BATCH)

    best, least_loss = Trained(start, 1.0, 0, epochs), np.inf
    for epoch, rates in enumerate(_one_cycle(epochs * steps).reshape(epochs, steps), start=1):
        order = versions.draw(rng.permutation(known), rng)
        for rows, rate in zip(np.array_split(order, steps), rates, strict=True):
            warps = random_warps(len(rows), train.shape, flip, rng)
            images = warped(train.images[rows], warps, is_copy[rows])
            _step(network, optimiser, images, as_tensor(train.labels[rows], np.int64), rate)
        loss, temperature = _held_out_loss(network, unseen)
        if loss <= least_loss:
            best, least_loss = Trained(as_arrays(network), temperature, epoch, epochs), loss
        # The loss wavers while the rate is high, so less patience would stop a good run.
        elif epoch - best.best_epoch > epochs // 2:
            break
    return best


def warped(images: Array, warps: Array, is_copy: Array) -> torch.Tensor:
    """Damaged copies take the nearest pixel, since interpolation would smooth their damage."""
    batch = as_batch(images)
    grid = functional.affine_grid(as_tensor(warps), list(batch.shape), align_corners=False)
    for mode, rows in (("bilinear", ~is_copy), ("nearest", is_copy)):
        chosen = as_tensor(rows, np.bool_)
        batch[chosen] = functional.grid_sample(
            batch[chosen], grid[chosen], mode, padding_mode="border", align_corners=False
        )
    return batch


def _one_cycle(steps: int) -> Array:
    """Each step's learning rate: a straight rise to the peak, and a straight fall to zero."""
    return np.interp((np.arange(steps) + 0.5) / steps, [0, _WARM_UP, 1], [0, _PEAK_RATE, 0])


def _optimiser(network: Tensors) -> torch.optim.Optimizer:
    learned = [network.weights, network.bias]
    for layer in network.convolutions:
        learned += [layer.kernel, layer.scale, layer.offset]
    parameters = [values.requires_grad_() for values in learned]
    return torch.optim.AdamW(parameters, weight_decay=_WEIGHT_DECAY, fused=True)


def _step(
    network: Tensors,
    optimiser: torch.optim.Optimizer,
    images: torch.Tensor,
    labels: torch.Tensor,
    rate: float,
) -> None:
    optimiser.param_groups[0]["lr"] = float(rate)
    optimiser.zero_grad()
    with torch.enable_grad():  # the caller, or a plug-in, may have turned gradients off
        found = logits(network, images, training=True)
        functional.cross_entropy(found, labels, label_smoothing=_LABEL_SMOOTHING).backward()
    optimiser.step()


def _held_out_loss(network: Tensors, unseen: TrainingSet) -> tuple[float, float]:
    """The training loss on `unseen`, and the best temperature. With no images, all epochs tie."""
    if not len(unseen):
        return 0.0, 1.0
    batches = chunks(unseen.images.shape)
    found = np.concatenate([scores(network, unseen.images[rows]) for rows in batches])
    surprise = -log_softmax(found, axis=1)
    at_label = surprise[np.arange(len(unseen)), unseen.labels].mean()
    loss = (1 - _LABEL_SMOOTHING) * at_label + _LABEL_SMOOTHING * surprise.mean()
    return float(loss), fit_temperature(found, unseen.labels)
