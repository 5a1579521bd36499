"""The protocol of a corruption, the one that does nothing, and the one that chains others."""

import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import BLACK, WHITE, Array, PixelScale, chunks
from corruptbench.io.downloads import Fetch, RemoteFile

COMMON_SCALE = PixelScale(BLACK, WHITE)
EVERYWHERE = np.array(True)  # the mask of damage that has no place


class Damaged(NamedTuple):
    images: Array  # shaped as they were given
    mask: Array  # (n, height, width); true where a pixel was overwritten, even with its own value


class Corruption:
    """A subclass is a frozen dataclass of settings, with `apply`.

    An image's damage must not depend on the batch that it comes in. Damage that has no place, such
    as blur, gives a mask that is true everywhere.
    """

    rng_name: ClassVar[str]  # seeds the draws, so it never changes once released
    family: ClassVar[str | None] = None  # such as noise or blur

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        """Damage a copy of (n, height, width, channels) float32 images from -1 to 1."""
        raise NotImplementedError

    @property
    def random(self) -> bool:
        """Whether two draws differ. If not, repeats are not computed."""
        return True

    @property
    def donors(self) -> int:
        """How many other images of the set it takes pixels from, for each image."""
        return 0

    @property
    def level(self) -> int | None:
        """Its severity on a public benchmark's scale, if it is on one."""
        return None

    @property
    def variant(self) -> list[str]:
        """The settings that make it another corruption, and not a stronger one."""
        return []

    @property
    def leaves(self) -> list["Corruption"]:
        """The corruptions that it is composed of."""
        return [self]

    @property
    def remote_files(self) -> tuple[RemoteFile, ...]:
        return ()

    def prepare(self, fetch: Fetch) -> "Corruption":
        """A copy that carries its `remote_files`, ready to travel to a worker."""
        return self

    def __call__(
        self, images: Array, rng: np.random.Generator, scale: PixelScale = COMMON_SCALE
    ) -> Damaged:
        """Damage a whole set, of any dtype and with or without a channel axis."""
        stack = images if images.ndim == 4 else images[..., None]
        damaged, mask = np.empty(stack.shape, stack.dtype), np.empty(stack.shape[:3], bool)
        start = rng.bit_generator.state
        for positions in chunks(stack.shape):
            rng.bit_generator.state, part = start, slice(positions[0], positions[-1] + 1)
            donors = None
            if self.donors:
                donors = _normalised(stack[self.pick_donors(rng, positions, len(stack))], scale)
            own = ImageRng(rng, positions, donors)
            damaged[part], mask[part] = self.apply_on_scale(stack[part], own, scale)
        return Damaged(damaged.reshape(images.shape), mask)

    def apply_on_scale(self, images: Array, rng: ImageRng, scale: PixelScale) -> Damaged:
        """`apply` for any scale and dtype. A pixel that is left alone keeps every bit."""
        clean = _normalised(images, scale)
        damaged, mask = self.apply(clean, rng)
        values = scale.denormalise(damaged.astype(np.float64))
        values = values if images.dtype.kind == "f" else np.rint(values)
        return Damaged(np.where(damaged == clean, images, values.astype(images.dtype)), mask)

    def apply_to_one(self, image: Array, rng: np.random.Generator, scale: PixelScale) -> Array:
        """One (height, width, channels) image, by the shortest way. A row draws otherwise."""
        return self(image[None], rng, scale).images[0]

    def pick_donors(self, rng: np.random.Generator, positions: Array, set_size: int) -> Array:
        """(n, donors) positions: never the image's own, unless it is alone. `rng` is not moved."""
        apart = ImageRng(
            np.random.default_rng(rng.bit_generator.state["state"]["state"]), positions
        )
        return (positions[:, None] + 1 + apart.integers(set_size - 1, self.donors)) % set_size


class ByImage(Corruption):
    """A corruption that is written for one image at a time, with a NumPy generator."""

    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        """One (height, width, channels) image, damaged, and its mask."""
        raise NotImplementedError

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        damaged, mask = self.draw_each(images, rng)
        return Damaged(np.clip(damaged, BLACK, WHITE, out=damaged), mask)

    def draw_each(self, images: Array, rng: ImageRng) -> Damaged:
        images = np.ascontiguousarray(images)
        damaged, mask = np.empty_like(images), np.empty(images.shape[:3], dtype=bool)
        for index, seed in enumerate(rng.seeds()):
            own = np.random.default_rng(seed) if self.random else rng.shared
            damaged[index], mask[index] = self.draw(images[index], own)
        return Damaged(damaged, mask)

    def carrying(self, **content: Any) -> Self:
        """A copy that holds what `prepare` fetched, which is no setting and so enters no key."""
        prepared = copy.copy(self)
        vars(prepared).update(content)
        return prepared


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


def random_greys(rng: ImageRng, *shape: int) -> Array:
    return BLACK + (WHITE - BLACK) * rng.uniform(*shape)


def _normalised(images: Array, scale: PixelScale) -> Array:
    return _in_range(scale.normalise(images.astype(np.float64)))


def _in_range(images: Array) -> Array:
    return np.clip(images, BLACK, WHITE).astype(np.float32, copy=False)


@dataclass(frozen=True)
class Clean(Corruption):
    """No damage."""

    rng_name = "Clean"
    random = False

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        return Damaged(images.copy(), np.zeros(images.shape[:3], dtype=bool))


@dataclass(frozen=True)
class Compose(Corruption):
    """Several corruptions, one after the other. The mask is the union of theirs."""

    steps: tuple[Any, ...] = ()

    rng_name = "Compose"

    @property
    def random(self) -> bool:
        return any(step.random for step in self.steps)

    @property
    def donors(self) -> int:
        return max((step.donors for step in self.steps), default=0)

    @property
    def leaves(self) -> list[Corruption]:
        return [leaf for step in self.steps for leaf in step.leaves]

    @property
    def remote_files(self) -> tuple[RemoteFile, ...]:
        return tuple(dict.fromkeys(file for step in self.steps for file in step.remote_files))

    def prepare(self, fetch: Fetch) -> "Compose":
        return replace(self, steps=tuple(step.prepare(fetch) for step in self.steps))

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        damaged = Clean().apply(images, rng)
        for step in self.steps:
            images, mask = step.apply(damaged.images, rng)
            damaged = Damaged(images, damaged.mask | mask)
        return damaged
