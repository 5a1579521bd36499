"""A kind that comes at five severities; and frost, for which it downloads five photographs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import cv2
import numpy as np
from annotated_types import Ge, Le

from corruptbench.corruptions.public import PublicKind
from corruptbench.images import Array
from corruptbench.io.atomic import file_digest
from corruptbench.io.downloads import Fetch, RemoteFile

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
FROST_FILES = tuple(
    RemoteFile("frost", name, sha256, (f"{_FOLDER}/{name}",), digest=file_digest, is_dataset=False)
    for name, sha256 in _SHA256.items()
)


def _read_frost(path: Path, scale: float) -> Array:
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


@dataclass(frozen=True)
class Graded(PublicKind):
    severity: Annotated[int, Ge(1), Le(5)] = 3

    frost_scale: ClassVar[float]  # of the frost's pictures
    fetched: ClassVar[tuple[Any, ...]] = ()  # further arguments, from `prepare`

    @property
    def level(self) -> int:
        return self.severity

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self.table[self.severity - 1] + self.fetched

    @property
    def remote_files(self) -> tuple[RemoteFile, ...]:
        return FROST_FILES if type(self).operation is frost else ()

    def prepare(self, fetch: Fetch) -> Self:
        pictures = [_read_frost(fetch(file), self.frost_scale) for file in self.remote_files]
        return self.carrying(fetched=(pictures,)) if pictures else self
