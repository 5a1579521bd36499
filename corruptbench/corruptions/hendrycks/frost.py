"""Frost, which is blended in from five photographs that are downloaded."""

from pathlib import Path

import cv2
import numpy as np

from corruptbench.images import Array
from corruptbench.io.atomic import file_digest
from corruptbench.io.downloads import RemoteFile

_FOLDER = (
    "https://raw.githubusercontent.com/hendrycks/robustness/"
    "8190fe329f5f072a06e3a2aea02bb5dda69aed9f/ImageNet-C/create_c"
)
_SHA256 = {
    "frost1.png": "ff9f907860bd7a835d459e32f9d588062b7f61ee267343cc7222b56753a14755",
    "frost2.png": "fe211a89b336999c207a852ce05818d4545d0b57c5beadd824b4cc9d9a9b6137",
    "frost3.png": "2d0d50b4a9bb213f38b024ef7768731bb83cc08d2f26b5766bbc167cdfa0e504",
    "frost4.jpg": "3f8b91ca1a9fa7167b09e773da53f5ae60d0a1fd88f02a783f6e328a72887f6e",
    "frost5.jpg": "5fc6a19df4a429ba68abdcc8f8a4278d4c9f81c9ccafd2c92ab0c8cf8992ebd2",
}
_ROUND_DOWN = -0.499  # OpenCV rounds to the nearest level
FILES = tuple(
    RemoteFile("frost", name, sha256, (f"{_FOLDER}/{name}",), digest=file_digest, is_dataset=False)
    for name, sha256 in _SHA256.items()
)


def read(path: Path, scale: float) -> Array:
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    assert picture is not None  # its checksum was verified
    return cv2.cvtColor(cv2.resize(picture, None, fx=scale, fy=scale), cv2.COLOR_BGR2RGB)


def frost(
    image: Array, rng: np.random.Generator, kept: float, added: float, pictures: list[Array]
) -> Array:
    """Blends in a random part of a photograph of frost."""
    height, width, channels = image.shape
    picture = pictures[rng.integers(len(pictures))]
    top = rng.integers(max(picture.shape[0] - height, 1))
    left = rng.integers(max(picture.shape[1] - width, 1))
    part = picture[top : top + height, left : left + width]
    if part.shape[:2] != (height, width):
        below, beside = height - part.shape[0], width - part.shape[1]
        part = cv2.copyMakeBorder(part, 0, below, 0, beside, cv2.BORDER_REFLECT)
    if channels == 1:
        part = cv2.cvtColor(part, cv2.COLOR_RGB2GRAY)
    return cv2.addWeighted(image, kept, part, added, _ROUND_DOWN)
