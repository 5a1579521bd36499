"""`normalise`: a data set's images, each brought to its own contrast as it is read."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from corruptbench.images import Array, Images, Pixels, PixelScale
from corruptbench.io.normalising import DEVIATIONS_TO_WHITE, Normalisation, normalise_each


def normalised(images: Images, how: Normalisation) -> Images:
    """The same images on the same scale, each normalised when it is read."""
    return replace(images, pixels=Normalised(images.pixels, images.scale, how))


@dataclass(frozen=True, eq=False)
class Normalised:
    source: Pixels
    scale: PixelScale
    how: Normalisation

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape

    def take(self, indices: Array) -> "Normalised":
        return replace(self, source=self.source.take(indices))

    def read(self) -> Array:
        values = self.scale.normalise(self.source.read().astype(np.float64))
        return self.scale.denormalise(normalise_each(values, self.how))

    def digest(self) -> str:
        recipe = (self.source.digest(), *map(float, self.scale), self.how, DEVIATIONS_TO_WHITE)
        return hashlib.sha256(repr(recipe).encode()).hexdigest()
