"""The licensed CMU PIE faces, from a manifest, cropped and split as by Yuan & Neubauer."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.datasets.pie import TRAINING_FLASHES
from corruptbench.errors import InputError
from corruptbench.formats.image.file import read_picture
from corruptbench.formats.names import a_few, natural
from corruptbench.images import FILE_SCALE, Array
from corruptbench.io.table import Line, Table, read_table
from corruptbench.settings import Count

_FLASHES = range(2, 23)
_LANDMARKS = ("left_eye", "right_eye", "mouth")
_SHAPE = (40, 32)
# (x, y) in the crop. Each lies in the band that block occlusion covers for it.
_EYES, _MOUTH = 15.5 + 9j, 15.5 + 32j
_MOST_SAMPLES = 16

log = logging.getLogger(__name__)


class _Face(NamedTuple):
    place: str
    path: Path
    subject: str
    pose: str
    flash: int
    landmarks: Array  # (3, 2): x and y of each of `_LANDMARKS`, NaN where not given


@dataclass(frozen=True)
class PIEOriginal(Source):
    """Your licensed copy of CMU PIE, listed in a CSV manifest and cropped to 40×32."""

    manifest: Path
    subjects: Count = 65
    poses: Count = 9
    flashes: Count = 21

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        faces = self._listed()
        self._check_complete(faces)
        if missing := [face for face in faces if not face.path.is_file()]:
            others = f" (nor {len(missing) - 1:,} more of those listed)" if missing[1:] else ""
            raise InputError(f"{missing[0].place}: {missing[0].path}: no such file{others}")
        faces.sort(key=lambda face: (natural(face.subject), natural(face.pose), face.flash))
        pixels = np.empty((len(faces), *_SHAPE), dtype=np.float32)
        was_colour = False
        for row, face in enumerate(faces):
            try:
                grey = read_picture(face.path)
                pixels[row] = _cropped(grey.pixels[..., 0].astype(np.float32), face)
            except InputError as error:
                raise InputError(f"{face.place}: {error}") from None
            was_colour |= grey.was_colour
        if was_colour:
            log.info("%s: colour images were turned grey", self.manifest)

        # Sorted and complete, so a face's position gives its subject and pose.
        labels, poses, _ = np.indices((self.subjects, self.poses, self.flashes)).reshape(3, -1)
        classes = np.array(list(dict.fromkeys(face.subject for face in faces)))
        everything = image_set(pixels, labels, classes, FILE_SCALE, poses)
        trains = np.isin([face.flash for face in faces], TRAINING_FLASHES)
        checksums = {"faces, as cropped": sha256(pixels.data).hexdigest()}
        return Dataset(everything.take(trains), everything.take(~trains), checksums)

    def departure(self) -> str | None:
        subset = self.subjects, self.poses, self.flashes
        if subset == (PIEOriginal.subjects, PIEOriginal.poses, PIEOriginal.flashes):
            return super().departure()
        counts = f"{self.subjects} subjects, {self.poses} poses and {self.flashes} flashes"
        return f"{counts} are not the paper's subset."

    def _listed(self) -> list[_Face]:
        if not self.manifest.is_file():
            raise InputError(
                f"{self.manifest}: no such file. The original PIE faces are licensed, so you list "
                "your own copy in a CSV file (path, subject, pose, flash). Give its path with "
                "`--set dataset.manifest=PATH`"
            )
        table = read_table(self.manifest, ("subject",))
        path, subject, pose, flash = map(table.require, ("path", "subject", "pose", "flash"))
        names = [f"{landmark}_{axis}" for landmark in _LANDMARKS for axis in "xy"]
        has_landmarks = any("eye" in name or "mouth" in name for name in table.names)
        columns = [table.require(name) for name in names if has_landmarks]
        return [
            _Face(
                line.place,
                self.manifest.parent / table.file(line, path),
                table.text(line, subject),
                table.text(line, pose),
                _flash(table, line, flash),
                (table.numbers(line, columns) if columns else np.full(6, np.nan)).reshape(3, 2),
            )
            for line in table.lines
        ]

    def _check_complete(self, faces: list[_Face]) -> None:
        seen: dict[object, str] = {}
        for face in faces:
            slot = (face.subject, face.pose, face.flash)
            for key, what in ((slot, "subject, pose and flash"), (face.path, "file")):
                if key in seen:
                    raise InputError(f"{face.place}: the same {what} as {seen[key]}")
                seen[key] = face.place
        subjects = sorted({face.subject for face in faces}, key=natural)
        poses = sorted({face.pose for face in faces}, key=natural)
        flashes = sorted({face.flash for face in faces})
        counts = (self.subjects, self.poses, self.flashes)
        if (found := (len(subjects), len(poses), len(flashes))) != counts:
            raise InputError(
                "{}: it lists {} subjects, {} poses and {} flashes, not {}, {} and {}. To use "
                "another subset than the paper's, state the data set's `subjects`, `poses` and "
                "`flashes`".format(self.manifest, *found, *counts)
            )
        if gaps := [slot for slot in product(subjects, poses, flashes) if slot not in seen]:
            named = a_few("subject {} pose {} flash {}".format(*slot) for slot in gaps)
            raise InputError(f"{self.manifest}: no line for {named}")
        trains = np.isin(flashes, TRAINING_FLASHES)
        if self.subjects < 2 or trains.all() or not trains.any():
            raise InputError(
                f"{self.manifest}: it needs two subjects, one of the training flashes "
                f"{TRAINING_FLASHES} and one other flash"
            )


def _flash(table: Table, line: Line, column: int) -> int:
    if (flash := table.number(line, column)) not in _FLASHES:
        raise InputError(f"{line.place}: PIE's flashes are 2 to 22, not {line.cells[column]!r}")
    return int(flash)


def _cropped(pixels: Array, face: _Face) -> Array:
    height, width = pixels.shape
    if not np.isfinite(pixels).all():
        raise InputError(f"{face.path} has missing (NaN) pixels")
    given = ~np.isnan(face.landmarks)
    if not given.any():
        if pixels.shape != _SHAPE:
            raise InputError(
                f"{face.path} is {height}×{width} (height × width); without the eyes' and "
                "mouth's coordinates it must already be 40×32"
            )
        return pixels
    if (given[:, 0] != given[:, 1]).any() or not (given[2].all() and given[:2].any()):
        raise InputError("give x and y of the mouth and of at least one eye, or no coordinates")
    if ((face.landmarks < 0) | (face.landmarks > (width, height))).any():
        raise InputError(f"a coordinate lies outside {face.path}, {width} wide and {height} high")
    eyes, mouth = np.nanmean(face.landmarks[:2], axis=0), face.landmarks[2]
    if math.dist(eyes, mouth) < 2 or mouth[1] - eyes[1] < abs(mouth[0] - eyes[0]):
        raise InputError("the mouth is not below the eyes; x runs right, and y down from the top")
    return aligned(pixels, eyes, mouth)


def aligned(pixels: Array, eyes: Array, mouth: Array) -> Array:
    """Turn, scale and shift, so that the eyes' midpoint lands on `_EYES` and the mouth on `_MOUTH`.

    With points as complex numbers x + iy, the crop's z shows eyes + s·(z − _EYES), where
    s = (mouth − eyes) / (_MOUTH − _EYES). The distance between the eyes is not used, because it
    vanishes in profile. Each pixel averages a grid of samples, so that shrinking does not alias.
    """
    step = (complex(*mouth) - complex(*eyes)) / (_MOUTH - _EYES)
    samples = min(math.ceil(abs(step) - 1e-9), _MOST_SAMPLES)
    y, x = ((np.arange(size * samples) + 0.5) / samples - 0.5 for size in _SHAPE)
    source = complex(*eyes) + step * (x + 1j * y[:, None] - _EYES)
    fine = map_coordinates(pixels, [source.imag, source.real], order=1, mode="nearest")
    return fine.reshape(_SHAPE[0], samples, _SHAPE[1], samples).mean(axis=(1, 3))
