"""An image as a sparse sum of training images, plus sparse errors."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corruptbench.images import BLACK, WHITE, Array, flatten
from corruptbench.methods.base import Inference, RestoringClassifier, certain
from corruptbench.methods.baselines.nearest_neighbour import ExamplesPart
from corruptbench.methods.baselines.src.basis_pursuit import basis_pursuit, dictionary_of, unit_rows
from corruptbench.methods.part import Part


@dataclass(eq=False, repr=False, kw_only=True)
class SparseRepresentation(RestoringClassifier):
    """Wright et al.'s SRC: the class whose share of the sparsest code best explains the image."""

    gives_probabilities: ClassVar[bool] = False
    batch_pixels: ClassVar[int] = 1 << 20  # every step reads the whole dictionary, twice

    def parts(self) -> dict[str, Part]:
        return {"examples": ExamplesPart()}

    def _prepare(self) -> None:
        self._atoms = unit_rows(_intensities(self.parts_["examples"].images))
        self._dictionary = dictionary_of(self._atoms)

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        pixels = _intensities(images)
        coefficients, errors, converged = basis_pursuit(self._dictionary, pixels)
        mended, labels = pixels - errors, self.parts_["examples"].labels
        # r_c = ‖y − e − A δ_c(x)‖, where δ_c keeps the coefficients of class c.
        present = np.unique(labels)
        residuals = [
            np.linalg.norm(mended - coefficients[:, members] @ self._atoms[members], axis=1)
            for members in labels == present[:, None]
        ]
        answer = certain(present[np.argmin(residuals, axis=0)], len(self.classes_))
        restored = np.clip(mended + BLACK, BLACK, WHITE).reshape(images.shape)
        damage = np.abs(errors).reshape(images.shape) / (WHITE - BLACK)
        return Inference(answer.probabilities, restored, damage, converged)


def _intensities(images: Array) -> Array:
    """Black at zero, since it is light that adds up."""
    return (flatten(images) - BLACK).astype(np.float32)
