"""The optical digits (Alpaydin & Kaynak, 1998) that scikit-learn bundles: no download."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.images import PixelScale


@dataclass(frozen=True)
class Digits(Source):
    """scikit-learn's bundled digits, 8×8: every third of the 1,797 is for testing."""

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        bundle = load_digits()
        scale = PixelScale(0.0, 16.0)
        everything = image_set(bundle.images, bundle.target, np.arange(10), scale)
        is_test = np.arange(len(everything)) % 3 == 2
        return Dataset(everything.take(~is_test), everything.take(is_test))
