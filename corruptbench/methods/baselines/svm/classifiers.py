"""The SVM baselines of Yuan & Neubauer's Table 1: alone, and after a reconstruction."""

from dataclasses import dataclass
from typing import Any, Literal

from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.baselines.reconstruction.kernel_pca import pre_images
from corruptbench.methods.baselines.reconstruction.parts import KernelPCAPart, PCAPart
from corruptbench.methods.baselines.svm.training import SVMPart
from corruptbench.methods.part import Part
from corruptbench.settings import Count, Positive


@dataclass(eq=False, repr=False, kw_only=True)
class SVM(ImageClassifier):
    """A Gaussian-kernel SVM; C (`penalty`) and γ by cross-validation unless given."""

    penalty: Positive | Literal["auto"] = "auto"
    gamma: Positive | Literal["auto"] = "auto"

    def parts(self) -> dict[str, Part]:
        return {"svm": SVMPart(self.penalty, self.gamma)}

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {"penalty": parts["svm"].penalty, "gamma": parts["svm"].gamma}

    def can_reject(self) -> bool:
        return self.parts_["svm"].temperature > 0

    def _reconstruct(self, images: Array) -> Array:
        return flatten(images)

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        points = self._reconstruct(images)
        return Inference(self.parts_["svm"].probabilities(points, len(self.classes_)))


@dataclass(eq=False, repr=False, kw_only=True)
class PCAThenSVM(SVM):
    """The same SVM, on the image's projection onto the leading principal components."""

    dimensions: Count | Literal["auto"] = "auto"

    def parts(self) -> dict[str, Part]:
        return {**super().parts(), "pca": PCAPart(self.dimensions)}

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {**super().chosen(parts), "dimensions": parts["pca"].basis.shape[1]}

    def _reconstruct(self, images: Array) -> Array:
        space = self.parts_["pca"]
        return space.reconstruct(space.project(flatten(images)))


@dataclass(eq=False, repr=False, kw_only=True)
class KernelPCAThenSVM(SVM):
    """The same SVM, on the pre-image of the image's kernel-PCA projection."""

    dimensions: Count | Literal["auto"] = "auto"
    kpca_gamma: Positive | Literal["auto"] = "auto"

    def parts(self) -> dict[str, Part]:
        kpca = KernelPCAPart(self.dimensions, self.kpca_gamma, per_group=False)
        return {**super().parts(), "kpca": kpca}

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        (space,) = parts["kpca"].spaces
        kpca = {"dimensions": space.axes.shape[1], "kpca_gamma": space.gamma}
        return {**super().chosen(parts), **kpca}

    def _reconstruct(self, images: Array) -> Array:
        return pre_images(self.parts_["kpca"].spaces[0], flatten(images))
