"""The five-pose, 32×32 crop of CMU PIE (Sim et al., 2002), split by flash as in the paper."""

import hashlib
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.images import Array, PixelScale
from corruptbench.io.downloads import RemoteFile
from corruptbench.settings import Count

TRAINING_FLASHES = (2, 4, 6, 13, 15, 18, 19, 20)
# Subject 38 lacks six files, and subject 62's fifth pose is upside down.
_SUBJECTS = [subject for subject in range(1, 69) if subject not in (38, 62)]
_POSES = range(5)
_FLASHES = range(2, 23)
_MEMBER = re.compile(r"(?:[^/]+/)?PIE/(\d+)/(\d+)\.jpg")


def _members(archive: zipfile.ZipFile) -> dict[tuple[int, int], str]:
    matches = filter(None, map(_MEMBER.fullmatch, archive.namelist()))
    return {(int(match[1]), int(match[2])): match[0] for match in matches}


def faces_digest(path: Path) -> str:
    """The SHA-256 of the JPEGs in order of subject and number, whatever else the archive holds."""
    digest = hashlib.sha256()
    with zipfile.ZipFile(path) as archive:
        for _, member in sorted(_members(archive).items()):
            digest.update(archive.read(member))
    return digest.hexdigest()


def catalogue() -> Array:
    """The subject, pose and flash of each image of the illumination series, (n, 3)."""
    return np.array(list(product(_SUBJECTS, _POSES, _FLASHES)))


@dataclass(frozen=True)
class PIE(Source):
    """Faces of 66 people in 5 poses under 21 flashes, 32×32: 2,640 to train, 4,290 to test."""

    test_stride: Count = 1  # keeps every n-th test image, for wide tables

    remote_files = (
        RemoteFile(
            "pie",
            "PIE.zip",
            "51d22bccaddfd423bd1e22fadeda4c2aa213e9c11958e0b6f8385f8b203b4d48",
            (
                "https://github.com/Zavier-Ong/EE5907-Pattern-Recognition-P2/archive/"
                "06b85b2b480b2d14eca3d26bf60666063be9d764.zip",
            ),
            faces_digest,
            terms="The PIE faces are a third party's copy of CMU's licensed database. The copy "
            "carries no licence, shows real people, and should not be passed on.",
        ),
    )

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        subjects, poses, flashes = catalogue().T
        numbers = 16 + 21 * poses + (flashes - 2)  # inferred from the images, not documented
        with zipfile.ZipFile(downloaded["PIE.zip"]) as archive:
            members = _members(archive)
            pixels = np.stack(
                [_decode(archive, members[name]) for name in zip(subjects, numbers, strict=True)]
            )
        scale = PixelScale(0.0, 255.0)
        classes, labels = np.unique(subjects, return_inverse=True)
        faces = image_set(pixels, labels, classes, scale, poses)
        trains = np.isin(flashes, TRAINING_FLASHES)
        tests = np.flatnonzero(~trains)[:: self.test_stride]
        return Dataset(faces.take(trains), faces.take(tests))


def _decode(archive: zipfile.ZipFile, member: str) -> Array:
    with archive.open(member) as stream, Image.open(stream) as image:
        return np.asarray(image.convert("L"))
