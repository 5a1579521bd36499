"""Whether a saved model was trained on the images that it is about to be tested on."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from corruptbench.datasets.base import Dataset
from corruptbench.errors import InputError
from corruptbench.formats.image.content import content_of
from corruptbench.images import Array, Images, chunks
from corruptbench.io.image_hashes import hashes_of, pixel_hashes

_SAMPLE = 200  # test images
_TOLERATED = 0.01  # of them, since public sets hold a few duplicates


def training_hashes(data: Dataset) -> Array:
    """Of the pixels and of the files, which still match where a table resizes them otherwise."""
    assert data.train is not None
    files = list(data.train_files)  # they do not say which ones a `train_limit` kept
    return np.concatenate(_hashes(data.train, files if len(files) == len(data.train) else []))


def refuse_overlap(data: Dataset, trained_on: Array, who: str) -> None:
    if not len(trained_on):
        return
    sample = np.unique(np.linspace(0, len(data.test) - 1, _SAMPLE).astype(int))
    files = list(data.test_files)
    chosen = [files[position] for position in data.test_positions[sample]] if files else []
    count = max(np.isin(h, trained_on).sum() for h in _hashes(data.test.take(sample), chosen))
    if count > _TOLERATED * len(sample):
        raise InputError(
            f"{who} was trained on {count / len(sample):.0%} of these test images, which would "
            "flatter it; test it on other images, or train it on a set's `train` alone"
        )


def _hashes(images: Images, files: Iterable[Path]) -> tuple[Array, Array]:
    pixels = [pixel_hashes(images.take(some).read()) for some in chunks(images.pixels.shape)]
    return np.concatenate(pixels), hashes_of(map(content_of, files))
