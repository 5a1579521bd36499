"""The MNIST digits (LeCun et al., 1998)."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.formats.readers.idx import read_idx
from corruptbench.images import PixelScale
from corruptbench.io.downloads import RemoteFile

_SITES = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
_SHA256 = {
    "train-images-idx3": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-images-idx3": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
_ENDING = "-ubyte.gz"


@dataclass(frozen=True)
class MNIST(Source):
    """Handwritten digits, 28×28: 60,000 for training and 10,000 for testing."""

    remote_files = tuple(
        RemoteFile("mnist", stem + _ENDING, sha256, tuple(site + stem + _ENDING for site in _SITES))
        for stem, sha256 in _SHA256.items()
    )

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        scale = PixelScale(0.0, 255.0)
        train, test = (
            image_set(
                read_idx(downloaded[f"{split}-images-idx3{_ENDING}"]),
                read_idx(downloaded[f"{split}-labels-idx1{_ENDING}"]),
                np.arange(10),
                scale,
            )
            for split in ("train", "t10k")
        )
        return Dataset(train, test)
