"""The LDA baselines of Yuan & Neubauer's Table 2. They are told each test image's group."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.baselines.lda.parts import FisherfacesPart, cut
from corruptbench.methods.baselines.reconstruction.kernel_pca import robust_pre_images
from corruptbench.methods.baselines.reconstruction.parts import KernelPCAPart
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.part import Part
from corruptbench.settings import Count, Positive

# A region's vote against a class is capped, or one occluded region would veto the right one.
_REGION_DOUBT = 1e-3


@dataclass(eq=False, repr=False, kw_only=True)
class LDA(ImageClassifier):
    """Fisherfaces: PCA, Fisher's discriminant, nearest neighbour. Told the group."""

    dimensions: Count | Literal["auto"] = "auto"

    needs_groups: ClassVar[bool] = True

    def parts(self) -> dict[str, Part]:
        return {"fisherfaces": FisherfacesPart(self.dimensions, self._grid())}

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {"dimensions": _once([region.dimensions for region in parts["fisherfaces"].regions])}

    def _grid(self) -> tuple[int, int]:
        return 1, 1

    def _reconstruct(self, images: Array, group: int) -> Array:
        return images

    def _fuse(self, by_region: Array) -> Array:
        return by_region[0]

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        classes, regions = len(self.classes_), self.parts_["fisherfaces"].regions
        groups = np.zeros(len(images), dtype=int) if groups is None else groups
        by_region = np.empty((len(regions), len(images), classes))
        for group in np.unique(groups):
            members = groups == group
            tiles = cut(self._reconstruct(images[members], group), self._grid())
            for index, (region, tile) in enumerate(zip(regions, tiles, strict=True)):
                distances = region.groups[group].class_distances(tile, classes)
                by_region[index, members] = normalise_rows(distances / (-2 * region.temperature))[0]
        return Inference(self._fuse(by_region))


@dataclass(eq=False, repr=False, kw_only=True)
class RobustKernelPCAThenLDA(LDA):
    """The same LDA, on a robust kernel-PCA reconstruction. Told the group."""

    kpca_dimensions: Count | Literal["auto"] = "auto"
    kpca_gamma: Positive | Literal["auto"] = "auto"

    def parts(self) -> dict[str, Part]:
        kpca = KernelPCAPart(self.kpca_dimensions, self.kpca_gamma, per_group=True)
        return {**super().parts(), "kpca": kpca}

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        spaces = parts["kpca"].spaces
        return {
            **super().chosen(parts),
            "kpca_dimensions": _once([space.axes.shape[1] for space in spaces]),
            "kpca_gamma": _once([space.gamma for space in spaces]),
        }

    def _reconstruct(self, images: Array, group: int) -> Array:
        space = self.parts_["kpca"].spaces[group]
        return robust_pre_images(space, flatten(images)).reshape(images.shape)


@dataclass(eq=False, repr=False, kw_only=True)
class SubregionLDA(LDA):
    """An LDA for each of `regions` (rows, columns), fused by naive Bayes. Told the group."""

    regions: tuple[Count, Count] = (3, 2)

    def _grid(self) -> tuple[int, int]:
        return self.regions

    def _fuse(self, by_region: Array) -> Array:
        return normalise_rows(np.log(by_region + _REGION_DOUBT / by_region.shape[2]).sum(axis=0))[0]


def _once(values: list[float]) -> float | list[float]:
    """Each region's or group's value, or the one that they all have."""
    return values[0] if len(set(values)) == 1 else values
