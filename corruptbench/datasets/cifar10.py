"""The CIFAR-10 photographs (Krizhevsky, 2009), from the binary version."""

import hashlib
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.images import Array, PixelScale
from corruptbench.io.downloads import RemoteFile

CLASSES = (
    "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck",
)  # fmt: skip
_ARCHIVE = "cifar-10-binary.tar.gz"
_BATCHES = (*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin")
_BATCH_SHAPE = (10_000, 1 + 3 * 32 * 32)  # a record is the label, then a plane for each colour


def batches_digest(path: Path) -> str:
    """The SHA-256 of the six batches in order, however the archive was packed."""
    return hashlib.sha256(_batches(path).data).hexdigest()


def _batches(path: Path) -> Array:
    status = path.stat()
    return _unpacked(path, (status.st_ino, status.st_size, status.st_ctime_ns))


# Unpacking is most of the time it takes to open the set, so verifying and loading share it.
@lru_cache(maxsize=1)
def _unpacked(path: Path, version: tuple[int, ...]) -> Array:
    batches = np.zeros((len(_BATCHES), *_BATCH_SHAPE), dtype=np.uint8)
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = PurePosixPath(member.name).name
                if name in _BATCHES and member.isfile() and member.size == batches[0].size:
                    content = tarfile.ExFileObject(archive, member).read()
                    batch = np.frombuffer(content, np.uint8).reshape(_BATCH_SHAPE)
                    batches[_BATCHES.index(name)] = batch
    except tarfile.TarError:
        raise EOFError("no whole tar archive") from None
    batches.flags.writeable = False
    return batches


@dataclass(frozen=True)
class CIFAR10(Source):
    """Colour photographs of ten kinds of thing, 32×32: 50,000 to train, 10,000 to test."""

    remote_files = (
        RemoteFile(
            "cifar10",
            _ARCHIVE,
            "013ba16d14ecc4829da62bf2af648ca30f600491ecb3e7f329c827db0dd17522",
            (f"https://www.cs.toronto.edu/~kriz/{_ARCHIVE}",),
            batches_digest,
        ),
    )

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        batches = _batches(downloaded[_ARCHIVE])
        train, test = (
            image_set(
                records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1),
                records[:, 0],
                np.array(CLASSES),
                PixelScale(0.0, 255.0),
            )
            for records in (batches[:-1].reshape(-1, _BATCH_SHAPE[1]), batches[-1])
        )
        return Dataset(train, test)
