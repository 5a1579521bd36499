"""The USPS digits (Le Cun et al., 1989), as distributed with Hastie et al.'s textbook."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.images import PixelScale
from corruptbench.io.downloads import RemoteFile

_SITE = "https://hastie.su.domains/ElemStatLearn/datasets/"
_SHA256 = {
    "zip.train.gz": "abc9f5c75b997cabe66b5d01727d5a681c69298e1641a8d37b55433a52129dc0",
    "zip.test.gz": "6bde17b4f1cd68e0630cd2751d6495b5795d9165ab2dc4a0be8b7002b732f4cc",
}


@dataclass(frozen=True)
class USPS(Source):
    """Handwritten digits, 16×16: 7,291 for training and 2,007 for testing."""

    remote_files = tuple(
        RemoteFile("usps", name, sha256, (_SITE + name,)) for name, sha256 in _SHA256.items()
    )

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        scale = PixelScale(-1.0, 1.0)
        train, test = (
            image_set(lines[:, 1:].reshape(-1, 16, 16), lines[:, 0], np.arange(10), scale)
            for lines in (np.loadtxt(downloaded[name]) for name in _SHA256)
        )
        return Dataset(train, test)
