"""Restore, then classify: what Yuan & Neubauer's marginalisation is said to beat."""

from dataclasses import dataclass
from typing import ClassVar

from corruptbench.images import Array, flatten
from corruptbench.methods.base import Inference
from corruptbench.methods.baselines.svm.training import SVMPart
from corruptbench.methods.part import Part
from corruptbench.methods.variational.classifier import VBClassifier
from corruptbench.methods.variational.prior import class_probabilities


@dataclass(eq=False, repr=False, kw_only=True)
class VBThenGMM(VBClassifier):
    """VB's restored image, classified by its prior as if it were clean."""

    restores_apart: ClassVar[bool] = False

    def _classify(self, points: Array) -> Array:
        return class_probabilities(self.parts_["prior"], points, len(self.classes_))

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        found = super()._infer(images, groups, restore=True)
        assert found.restored is not None
        return found._replace(probabilities=self._classify(flatten(found.restored)))


@dataclass(eq=False, repr=False, kw_only=True)
class VBThenSVM(VBThenGMM):
    """VB's restored image, classified by the cross-validated SVM."""

    def parts(self) -> dict[str, Part]:
        return super().parts() | {"svm": SVMPart("auto", "auto")}

    def _classify(self, points: Array) -> Array:
        return self.parts_["svm"].probabilities(points, len(self.classes_))
