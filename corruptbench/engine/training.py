"""Fitting one part on a worker: the one place where a whole set may be read into memory."""

import math
from typing import Any, NamedTuple

import numpy as np

from corruptbench.columns.input import Input
from corruptbench.corruptions.base import Corruption
from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.errors import InputError
from corruptbench.images import Array, Images, chunks, squeezed
from corruptbench.methods.part import Part, fit_part
from corruptbench.methods.training_set import LazyTrainingSet, TrainingSet

_MOST_VALUES = 1_000_000_000  # before any damaged copies; 4 GB


class Recipe(NamedTuple):
    """What a part is trained on, besides the images."""

    augment: tuple[Corruption, ...]  # one damaged copy of the images for each
    input: Input
    seed: int
    is_lazy: bool = False


def train(clean: Images, part: Part, recipe: Recipe) -> Any:
    given = _lazy_training_set if recipe.is_lazy else _training_set
    return fit_part(given(clean, recipe), part, recipe.seed)


def _lazy_training_set(clean: Images, recipe: Recipe) -> LazyTrainingSet:
    def read(index: int) -> Array:
        copy, origin = divmod(int(index), len(clean))
        image = clean.take(positions := np.array([origin])).read()
        if copy:
            corruption, draw = recipe.augment[copy - 1], Draw(recipe.seed, "train", copy - 1)
            donors = None
            if corruption.donors:
                [picked] = corruption.pick_donors(draw.rng_for(corruption), positions, len(clean))
                donors = np.stack([clean.take(one).read() for one in picked[:, None]], axis=1)
            image = damage(corruption, image, positions, draw, donors).images
        return recipe.input.give(image)[0]

    origins = np.tile(np.arange(len(clean)), 1 + len(recipe.augment))
    return LazyTrainingSet(lambda indices: list(map(read, indices)), clean.labels[origins], origins)


def _training_set(clean: Images, recipe: Recipe) -> TrainingSet:
    """As in a table, images are damaged at the data set's size and then given the column's."""
    count, seen = len(clean), recipe.input.shape_after(clean.shape)
    larger = max(seen, clean.shape, key=math.prod)
    held = larger if recipe.augment else seen
    if count * math.prod(held) > _MOST_VALUES:
        raise InputError(
            "{:,} training images of {}×{}×{} ".format(count, *held)
            + f"are past the limit of {_MOST_VALUES:,} values for training; "
            "set `train_limit` or `resize`"
        )
    versions = np.empty((1 + len(recipe.augment), count, *seen), np.float32)
    whole = clean.read() if recipe.augment else np.empty(0)
    for indices in chunks((count, *larger)):
        some = whole[indices] if recipe.augment else clean.take(indices).read()
        versions[0, indices] = recipe.input.give(some)
    for number, corruption in enumerate(recipe.augment):
        rng = Draw(recipe.seed, "train", number).rng_for(corruption)
        versions[1 + number] = recipe.input.give(corruption(whole, rng).images)
    images, origins = versions.reshape(-1, *seen), np.tile(np.arange(count), len(versions))
    labels, groups = clean.labels[origins], clean.groups[origins]
    return TrainingSet(
        squeezed(images), labels, clean.classes, groups, origins if recipe.augment else None
    )
