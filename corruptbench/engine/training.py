"""Fitting one part on a worker: the one place where a whole set is read into memory."""

from typing import Any, NamedTuple

import numpy as np

from corruptbench.corruptions.base import Corruption
from corruptbench.corruptions.drawing import Draw
from corruptbench.errors import InputError
from corruptbench.images import Array, Images, grey
from corruptbench.methods.part import Part, fit_part
from corruptbench.methods.training_set import TrainingSet

_MOST_VALUES = 1_000_000_000  # before any damaged copies; 4 GB


class Recipe(NamedTuple):
    """What a part is trained on, besides the images."""

    augment: tuple[Corruption, ...]  # one damaged copy of the images for each
    channels: int
    seed: int


def train(clean: Images, part: Part, recipe: Recipe) -> Any:
    return fit_part(_training_set(clean, recipe), part, recipe.seed)


def _training_set(clean: Images, recipe: Recipe) -> TrainingSet:
    if np.prod(clean.pixels.shape) > _MOST_VALUES:
        raise InputError(
            "{:,} training images of {}×{}×{} ".format(*clean.pixels.shape)
            + f"are past the limit of {_MOST_VALUES:,} values for training; "
            "set `train_limit` or `resize`"
        )

    def as_seen(images: Array) -> Array:
        return grey(images) if recipe.channels == 1 else images

    images, positions = clean.read(), np.arange(len(clean))
    if not recipe.augment:
        return TrainingSet(as_seen(images), clean.labels, clean.classes, clean.groups)
    versions = [as_seen(images)] + [
        as_seen(corruption(images, Draw(recipe.seed, "train", number).rng_for(corruption)).images)
        for number, corruption in enumerate(recipe.augment)
    ]
    origins = np.tile(positions, len(versions))
    labels, groups = clean.labels[origins], clean.groups[origins]
    return TrainingSet(np.concatenate(versions), labels, clean.classes, groups, origins)
