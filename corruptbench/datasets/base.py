"""What a data set is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from corruptbench.downloads import RemoteFile
from corruptbench.fingerprint import key_of
from corruptbench.formats.scales import Intake
from corruptbench.images import Array, ImageSet, PixelScale


@dataclass(frozen=True, eq=False)
class Dataset:
    train: ImageSet  # float32 in [-1, 1], as is `test`; both have the same `classes`, strings
    test: ImageSet
    scale: PixelScale  # the source's own values for black and white
    checksums: Mapping[str, str]  # SHA-256 by file name, for the provenance
    intake: Intake | None = None  # for a saved model; None where `scale` says it all

    # Keys hash content, so a file's name, format or date recomputes nothing.
    @cached_property
    def train_key(self) -> str:
        return key_of(self.train.images, self.train.labels, self.train.groups)

    @cached_property
    def test_key(self) -> str:
        return key_of(self.test.images, self.test.groups)


class Source:
    """A subclass is a frozen dataclass of settings. A `Path` is relative to the config."""

    remote_files: ClassVar[tuple[RemoteFile, ...]] = ()

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        """Read the data, given a verified copy of each of `remote_files`, by name."""
        raise NotImplementedError

    def departure(self) -> str | None:
        """How these settings leave the protocol of the set's published figures, if they do."""
        return None


def image_set(
    pixels: Array, labels: Array, classes: Array, scale: PixelScale, groups: Array | None = None
) -> ImageSet:
    """Bring (n, height, width) pixels to the common scale. `labels` index `classes`."""
    images = scale.normalise(pixels.astype(np.float32))
    groups = np.zeros(len(labels)) if groups is None else groups
    return ImageSet(images, labels.astype(np.int64), classes.astype(str), groups.astype(np.int64))


def checksums_of(files: tuple[RemoteFile, ...]) -> dict[str, str]:
    return {file.name: file.sha256 for file in files}
