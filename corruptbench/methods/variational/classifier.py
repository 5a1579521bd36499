"""Yuan & Neubauer's classifiers: their prior alone, and with variational Bayes for the damage."""

import warnings
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from corruptbench.images import BLACK, WHITE, Array, flatten
from corruptbench.methods.base import ImageClassifier, Inference, RestoringClassifier
from corruptbench.methods.part import Part
from corruptbench.methods.variational.inference import (
    Components,
    InferenceSettings,
    infer,
    safe_precision,
)
from corruptbench.methods.variational.prior import class_probabilities
from corruptbench.methods.variational.prior_fitting import PriorPart
from corruptbench.settings import Count, Fraction, Natural, Positive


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
    mixtures: Count = 1

    def parts(self) -> dict[str, Part]:
        return {"prior": PriorPart(*(getattr(self, field.name) for field in fields(PriorPart)))}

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
            settled["components"] = (np.concatenate(sizes) // self.mixtures).tolist()
        return settled | {"refinement_steps": int(prior.refinement_steps)}

    def _prepare(self) -> None:
        prior = self.parts_["prior"]
        self.n_iter_ = int(prior.em_steps.max(initial=0))
        self.converged_ = bool(prior.em_converged.all()) if self.n_iter_ else None

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        prior = self.parts_["prior"]
        return Inference(class_probabilities(prior, flatten(images), len(self.classes_)))


@dataclass(eq=False, repr=False, kw_only=True)
class VBClassifier(GMMClassifier, RestoringClassifier):
    """Variational Bayes: the mixture prior, and an inferred precision for each pixel.

    Trains on clean images and classifies damaged ones (Yuan & Neubauer, CVPR 2007).

    Parameters
    ----------
    dimensions : the size M of each eigenspace; "auto" is an eighth of the pixels, from 16 to 150.
    density : each class is a "mixture" fitted by EM, or has a "kernel" on each image;
        "auto" takes kernels where classes have few images.
    components : a mixture's size K; "auto" chooses it for each class by ten-fold cross-validation.
    kernel_width : "per-class" (and group), or "shared" by the classes of a group.
    refinement : discriminative training of the means: "none", as "stated" in the paper,
        or our "margin" or "leave-one-out" (kernels only).
    refinement_steps : of conjugate gradient; "auto" chooses them on held-out training images.
    alpha : the weight α of log P(X) in the refinement's objective.
    mixtures : how many are fitted to each class, from other seeds, and averaged.
    first_precision : the first ⟨θ⟩: "broad", "shortlist", "nearest", or a number (for pixels
        scaled to [-1, 1]).
    shortlist : how many components κ enter the inference; None for all.
    pruning : the probability mass kept after each iteration; None keeps every component.
    determinant : whether a component's score includes its determinant; the paper's does not.
    iterations : the most variational steps; 0 gives the class of the nearest mean by L1.
    gamma_shape, gamma_rate : a and b of each precision's Gamma prior.
    image_shape : (height, width) of flat images.
    random_state : seeds EM and the cross-validation.

    Attributes
    ----------
    converged_ : whether EM converged for every mixture; if not, `fit` warns. None where no run of
        EM is on record, as with kernels.
    n_iter_ : the most steps that EM took for one mixture.
    """

    first_precision: Positive | Literal["broad", "shortlist", "nearest"] = "broad"
    shortlist: Count | None = 50
    pruning: Fraction | None = 0.95
    determinant: bool = False
    iterations: Natural = 10
    gamma_shape: Positive = 1e-5
    gamma_rate: Positive = 1e-5

    restores_apart: ClassVar[bool] = True

    def inference_converged(self, X: ArrayLike) -> Array:
        """For each image, whether its class probabilities settled within `iterations` steps."""
        return np.asarray(self.infer(self._checked(X), normalise=self.scale_.normalise).converged)

    def _prepare(self) -> None:
        super()._prepare()
        prior = self.parts_["prior"]
        self._components = Components.of(prior, safe_precision(prior))

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        settings = InferenceSettings(*(getattr(self, name) for name in InferenceSettings._fields))
        # The broad start trusts every pixel to within the training range, so none may lie beyond.
        pixels = np.clip(flatten(images), BLACK, WHITE)
        found = infer(self._components, pixels, len(self.classes_), settings, restore)
        if not restore:
            return Inference(found.probabilities, converged=found.converged)
        restored = np.clip(found.restored, BLACK, WHITE).reshape(images.shape)
        deviations = np.sqrt(found.noise).reshape(images.shape)
        return Inference(found.probabilities, restored, deviations, found.converged)
