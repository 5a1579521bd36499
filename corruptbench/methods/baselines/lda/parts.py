"""Fisherfaces for each group and each region of the image."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array, flatten
from corruptbench.methods.baselines.lda.fisherfaces import Fisherfaces, fit_fisherfaces
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.maths.folds import stratified_folds
from corruptbench.methods.maths.ppca import fit_ppca
from corruptbench.methods.training_set import TrainingSet

_SIZES = (10, 20, 35, 50, 75, 100, 150, 200, 300, 450)
_FOLDS = 8
_MOST_VALUES_FOR_ALL_FOLDS = 3_000_000  # a larger group is tuned on one fold
_TEMPERATURES = np.geomspace(1, 1000, 31)


class Region(NamedTuple):
    groups: list[Fisherfaces]
    dimensions: int
    temperature: float  # P(c | region) ∝ exp(−squared distance / 2T)


class Regions(NamedTuple):
    regions: list[Region]


def cut(images: Array, grid: tuple[int, int]) -> list[Array]:
    """Each region's pixels, row by row of the grid."""
    bands = np.array_split(images, grid[0], axis=1)
    return [flatten(tile) for band in bands for tile in np.array_split(band, grid[1], axis=2)]


@dataclass(frozen=True)
class FisherfacesPart:
    dimensions: int | Literal["auto"]
    grid: tuple[int, int]

    rng_name = "FisherfacesPart"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Regions:
        if self.grid[0] > train.shape[0] or self.grid[1] > train.shape[1]:
            raise InputError(f"images of {train.shape} cannot be cut into {self.grid} regions")
        groups = train.by_group()
        tiles = zip(*(cut(group.images, self.grid) for group in groups), strict=True)
        return Regions([self._fit_region(list(tile), groups) for tile in tiles])

    def _fit_region(self, points: list[Array], groups: list[TrainingSet]) -> Region:
        """The PCA size by held-out accuracy, then the temperature by held-out likelihood."""
        sizes = _SIZES if self.dimensions == "auto" else (self.dimensions,)
        distances, truth = _held_out_distances(points, groups, sizes)
        best = int((distances.argmin(axis=2) == truth).sum(axis=1).argmax())

        def log_likelihood(temperature: float) -> float:
            scores = distances[best] / (-2 * temperature)
            return float((scores[np.arange(len(truth)), truth] - normalise_rows(scores)[1]).sum())

        size = sizes[best]
        fitted = [
            fit_fisherfaces(pixels, group.labels, fit_ppca(pixels, size), size)
            for pixels, group in zip(points, groups, strict=True)
        ]
        return Region(fitted, size, float(max(_TEMPERATURES, key=log_likelihood)))


def _held_out_distances(
    points: list[Array], groups: list[TrainingSet], sizes: tuple[int, ...]
) -> tuple[Array, Array]:
    """Held-out images' class distances for each size, (sizes, n, classes), and their labels."""
    classes = len(groups[0].classes)
    distances, truth = [np.empty((len(sizes), 0, classes))], [np.empty(0, dtype=int)]
    for pixels, group in zip(points, groups, strict=True):
        folds = stratified_folds(group.labels, _FOLDS, group.origins)
        for held_out in folds if pixels.size <= _MOST_VALUES_FOR_ALL_FOLDS else folds[:1]:
            rest = pixels[~held_out], group.labels[~held_out]
            space = fit_ppca(rest[0], max(sizes))
            models = (fit_fisherfaces(*rest, space, size) for size in sizes)
            distances.append(
                np.stack([m.class_distances(pixels[held_out], classes) for m in models])
            )
            truth.append(group.labels[held_out])
    return np.concatenate(distances, axis=1), np.concatenate(truth)
