"""Drawing a corruption on some images of a set, the same whoever draws them."""

from typing import Literal, NamedTuple

from corruptbench.corruptions.base import Corruption, Damaged
from corruptbench.fingerprint import stream
from corruptbench.images import Array


class Draw(NamedTuple):
    """What seeds one draw, besides the corruption itself."""

    seed: int
    split: Literal["test", "train"]
    number: int


def damage(corruption: Corruption, images: Array, positions: Array, draw: Draw) -> Damaged:
    """Damage (n, height, width, channels) images that lie at `positions` in their set.

    The result has the same shape, and a mask of (n, height, width). Unless the corruption is
    seeded by image, its pixels depend on which images are drawn together.
    """
    start = [int(positions[0])] if positions[0] else []
    rng = stream(draw.seed, draw.split, corruption, draw.number, *start)
    damaged, mask = corruption(images[..., 0], rng)
    return Damaged(damaged[..., None], mask)
