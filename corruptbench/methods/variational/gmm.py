"""Yuan & Neubauer's prior used as a classifier, with no model of the damage."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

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
    refinement: Literal["none", "stated", "margin", "leave-one-out"] = "stated"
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

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from clean images, (n, height, width) or (n, pixels), on any scale."""
        super().fit(X, y, groups)
        for note in self.training_notes(self.parts_):
            warnings.warn(note, ConvergenceWarning, stacklevel=2)
        return self

    def training_notes(self, parts: dict[str, Any]) -> list[str]:
        prior = parts["prior"]
        if prior.em_converged.all():
            return []
        failed, mixtures = (~prior.em_converged).sum(), len(prior.em_converged)
        steps = prior.em_steps.max()
        return [f"EM did not converge in {steps} steps for {failed} of the {mixtures} mixtures."]

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        prior = parts["prior"]
        settled = {"dimensions": max(local.space.basis.shape[1] for local in prior.spaces)}
        settled["density"] = "mixture" if len(prior.em_steps) else "kernel"
        if len(prior.em_steps):
            sizes = [np.unique(local.labels, return_counts=True)[1] for local in prior.spaces]
            settled["components"] = np.concatenate(sizes).tolist()
        settled["refinement_steps"] = int(prior.refinement_steps)
        return {name: value for name, value in settled.items() if getattr(self, name) == "auto"}

    def _prepare(self) -> None:
        prior = self.parts_["prior"]
        self.n_iter_ = int(prior.em_steps.max(initial=0))
        self.converged_ = bool(prior.em_converged.all()) if self.n_iter_ else None

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        prior = self.parts_["prior"]
        return Inference(class_probabilities(prior, flatten(images), len(self.classes_)))
