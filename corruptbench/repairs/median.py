"""The textbook repair, and the learned one's rival."""

from dataclasses import dataclass
from typing import Any, ClassVar

import cv2
import numpy as np

from corruptbench.images import BLACK, WHITE, Array
from corruptbench.repairs.base import RepairImages, RepairKind


@dataclass(frozen=True)
class MedianRepair(RepairKind):
    """A 3×3 median filter on each channel."""

    reach: ClassVar[int] = 1

    def described(self) -> dict[str, Any]:
        return {"kind": "median"}

    def in_words(self) -> str:
        return "a 3×3 median filter"

    def open(self, threads: int = 1) -> RepairImages:
        return _filtered


def _filtered(images: Array) -> tuple[Array, Array]:
    """Edge pixels are repeated. A pixel's damage is how far it moved, as a share of the scale."""
    medians = np.stack([cv2.medianBlur(image, 3) for image in images]).reshape(images.shape)
    return medians, np.abs(medians - images).max(axis=3) / (WHITE - BLACK)
