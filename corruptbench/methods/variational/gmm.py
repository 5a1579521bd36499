"""Yuan & Neubauer's prior used as a classifier, with no model of the damage."""

from dataclasses import dataclass
from typing import Literal

from corruptbench.images import Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.part import Part
from corruptbench.methods.variational.parts import PriorPart
from corruptbench.methods.variational.prior import class_probabilities
from corruptbench.settings import Count, Fraction, Natural


@dataclass(eq=False, repr=False, kw_only=True)
class GMMClassifier(ImageClassifier):
    """The Gaussian mixture prior alone, applied to the damaged image as it is."""

    dimensions: Count | Literal["auto"] = "auto"
    density: Literal["auto", "mixture", "kernel"] = "auto"
    components: Count | Literal["auto"] = "auto"
    kernel_width: Literal["per-class", "shared"] = "per-class"
    refinement: Literal["none", "stated", "leave-one-out"] = "stated"
    refinement_steps: Natural | Literal["auto"] = "auto"
    alpha: Fraction = 1.0

    def parts(self) -> dict[str, Part]:
        prior = PriorPart(
            self.dimensions,
            self.density,
            self.components,
            self.kernel_width,
            self.refinement,
            self.refinement_steps,
            self.alpha,
        )
        return {"prior": prior}

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        prior = self.parts_["prior"]
        return Inference(class_probabilities(prior, flatten(images), len(self.classes_)))
