"""What a corruption is, the one that does nothing, and the one that chains others."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from corruptbench.images import BLACK, WHITE, Array
from corruptbench.io.downloads import Fetch, RemoteFile


class Damaged(NamedTuple):
    images: Array  # (n, height, width) or (n, height, width, channels), float32 in [-1, 1]
    mask: Array  # (n, height, width); true where a pixel was overwritten, even with its own value


class Corruption:
    """A subclass is a frozen dataclass of settings. It never changes the images it is given.

    It is called with grey (n, height, width) or colour (n, height, width, 3) images.
    Damage that has no place, such as blur, gives a mask that is true everywhere.
    """

    rng_name: ClassVar[str]  # seeds the draws, so it never changes once released
    family: ClassVar[str | None] = None  # such as noise or blur

    @property
    def by_image(self) -> bool:
        """Whether each image is seeded from its position, so that any chunk can be drawn alone."""
        return False

    @property
    def remote_files(self) -> tuple[RemoteFile, ...]:
        return ()

    def prepare(self, fetch: Fetch) -> "Corruption":
        """A copy that carries its `remote_files`, ready to travel to a worker."""
        return self

    @property
    def random(self) -> bool:
        """Whether two draws differ. If not, repeats are not computed."""
        return True

    @property
    def reproducible(self) -> bool:
        """Whether the same seed is sure to give the same pixels, so that they need no storing."""
        return True

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        raise NotImplementedError

    def at(self, positions: Array, images: Array, rng: np.random.Generator) -> Damaged:
        """The same call, for images that lie at `positions` in their set."""
        return self(images, rng)


def spread(values: Array, images: Array) -> Array:
    """`values` for each image or each pixel, with the axes that it lacks to apply to `images`."""
    return values.reshape(values.shape + (1,) * (images.ndim - values.ndim))


def paint(images: Array, mask: Array, values: Array) -> Array:
    return np.where(spread(mask, images), spread(values, images), images)


def overwrite(images: Array, mask: Array, values: Array) -> Damaged:
    mask = np.broadcast_to(mask, images.shape[:3]).copy()
    return Damaged(_in_range(paint(images, mask, values)), mask)


def everywhere(images: Array) -> Damaged:
    """The result of damage that has no place."""
    return Damaged(_in_range(images), np.ones(images.shape[:3], dtype=bool))


def random_greys(count: int, rng: np.random.Generator) -> Array:
    return rng.uniform(BLACK, WHITE, (count, 1, 1)).astype(np.float32)


def _in_range(images: Array) -> Array:
    return np.clip(images, BLACK, WHITE).astype(np.float32, copy=False)


@dataclass(frozen=True)
class Clean(Corruption):
    """No damage."""

    rng_name = "Clean"

    @property
    def random(self) -> bool:
        return False

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        return Damaged(images.astype(np.float32), np.zeros(images.shape[:3], dtype=bool))


@dataclass(frozen=True)
class Compose(Corruption):
    """Several corruptions, one after the other. The mask is the union of theirs."""

    steps: tuple[Any, ...] = ()

    rng_name = "Compose"

    @property
    def random(self) -> bool:
        return any(step.random for step in self.steps)

    @property
    def reproducible(self) -> bool:
        return all(step.reproducible for step in self.steps)

    @property
    def by_image(self) -> bool:
        return bool(self.steps) and all(step.by_image for step in self.steps)

    @property
    def remote_files(self) -> tuple[RemoteFile, ...]:
        return tuple(dict.fromkeys(file for step in self.steps for file in step.remote_files))

    def prepare(self, fetch: Fetch) -> "Compose":
        return replace(self, steps=tuple(step.prepare(fetch) for step in self.steps))

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        return self.at(np.arange(len(images)), images, rng)

    def at(self, positions: Array, images: Array, rng: np.random.Generator) -> Damaged:
        damaged = Clean()(images, rng)
        for step in self.steps:
            images, mask = step.at(positions, damaged.images, rng)
            damaged = Damaged(images, damaged.mask | mask)
        return damaged
