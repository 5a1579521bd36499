"""The cropped Extended Yale B faces, split by lighting as in Wright et al. (2009), section 4.3.

The faces are from Georghiades, Belhumeur & Kriegman (2001), cropped by Lee, Ho & Kriegman (2005).
"""

import hashlib
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.images import Array, PixelScale
from corruptbench.io.downloads import RemoteFile

_ARCHIVE = "CroppedYale.zip"
_MEMBER = re.compile(r"(?:[^/]+/)?CroppedYale/((yaleB\d\d)/yaleB\d\d_P00A([+-]\d+)E([+-]\d+)\.pgm)")
_SUBSET_EDGES = (12.5, 25.5, 51.5, 77.5)  # degrees between the light and the camera's axis
_HEIGHT, _WIDTH = 96, 84


class Face(NamedTuple):
    path: str  # within CroppedYale/
    member: str
    subject: str
    subset: int  # 1 to 5, from frontal to grazing light


def faces_in(archive: zipfile.ZipFile) -> list[Face]:
    """The pictures lit by a flash, in the order of their paths."""
    matches = filter(None, map(_MEMBER.fullmatch, archive.namelist()))
    return sorted(Face(m[1], m[0], m[2], _subset(int(m[3]), int(m[4]))) for m in matches)


def _subset(azimuth: int, elevation: int) -> int:
    angle = np.degrees(np.arccos(np.cos(np.radians([azimuth, elevation])).prod()))
    return 1 + int(np.searchsorted(_SUBSET_EDGES, angle))


def faces_digest(path: Path) -> str:
    """The SHA-256 of those pictures' bytes, whatever else the archive holds."""
    digest = hashlib.sha256()
    with zipfile.ZipFile(path) as archive:
        for face in faces_in(archive):
            digest.update(archive.read(face.member))
    return digest.hexdigest()


@dataclass(frozen=True)
class YaleB(Source):
    """Faces of 38 people, 96×84: 719 in near-frontal light to train, 455 lit aslant to test."""

    remote_files = (
        RemoteFile(
            "yaleb",
            _ARCHIVE,
            "e85276e2fee6cfa2ce72cf391fd402d623b403046129f69db5ad5c23ec811fe4",
            (
                "https://github.com/Uranium2/recognition/archive/"
                "55008b5f2ab707eb7ae4464daa727d30b858d488.zip",
            ),
            faces_digest,
            terms="The Extended Yale B faces are a third party's copy of Yale's database. They "
            "show real people, are for research only, and should not be passed on.",
        ),
    )

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        with zipfile.ZipFile(downloaded[_ARCHIVE]) as archive:
            faces = [face for face in faces_in(archive) if face.subset <= 3]
            pixels = np.stack([_decode(archive, face.member) for face in faces])
        paths, _, subjects, subsets = map(np.array, zip(*faces, strict=True))
        classes, labels = np.unique(subjects, return_inverse=True)
        images = replace(image_set(pixels, labels, classes, PixelScale(0.0, 255.0)), ids=paths)
        return Dataset(images.take(subsets < 3), images.take(subsets == 3))


def _decode(archive: zipfile.ZipFile, member: str) -> Array:
    with archive.open(member) as stream, Image.open(stream) as image:
        return np.asarray(image.resize((_WIDTH, _HEIGHT), Image.Resampling.BICUBIC))
