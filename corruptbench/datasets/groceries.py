"""Part of the Grocery Store Dataset (Klasson, Zhang & Kjellström, WACV 2019; MIT licence)."""

import csv
import hashlib
import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from corruptbench.datasets.base import Dataset, Source, image_set
from corruptbench.formats.preprocessing import Preprocessing
from corruptbench.images import FILE_SCALE
from corruptbench.io.downloads import RemoteFile

_ARCHIVE = "GroceryStoreDataset.zip"
_CHOSEN = Path(__file__).with_suffix(".csv")  # every second fine class, and its files' numbers
_SPLITS = "train", "test"
_SIZE = 224, 224


def _photographs(path: Path) -> dict[str, bytes]:
    """The chosen files that the archive holds, as `split/class/name`, however deep they lie."""
    rows = list(csv.DictReader(_CHOSEN.read_text("utf-8").splitlines()))
    wanted = [
        (split, row["class"], f"{row['class']}_{number:0>3}.jpg")
        for split in _SPLITS
        for row in rows
        for number in row[split].split()
    ]
    with zipfile.ZipFile(path) as archive:
        paths = {name: name.split("/") for name in archive.namelist()}
        members = {(s, *p[-2:]): name for name, p in paths.items() for s in _SPLITS if s in p}
        return {"/".join(key): archive.read(members[key]) for key in wanted if key in members}


def photographs_digest(path: Path) -> str:
    return hashlib.sha256(b"".join(_photographs(path).values())).hexdigest()


@dataclass(frozen=True)
class Groceries(Source):
    """Photographs of 41 groceries, stretched to 224×224: ten of each to train, and ten to test."""

    remote_files = (
        RemoteFile(
            "groceries",
            _ARCHIVE,
            "91bffa61be9677a2a5fcde133df57c6f6908faf7394b0baa1f6522384751fd62",
            (
                "https://github.com/marcusklasson/GroceryStoreDataset/archive/"
                "fc80ba90f803d79d0383df52c5a4ac5de99ff6fc.zip",
            ),
            photographs_digest,
        ),
    )

    def load(self, downloaded: Mapping[str, Path]) -> Dataset:
        files = _photographs(downloaded[_ARCHIVE])
        pictures = (Image.open(io.BytesIO(content)) for content in files.values())
        pixels = np.array([p.resize(_SIZE, Image.Resampling.BILINEAR) for p in pictures])
        splits, names, _ = np.array([name.split("/") for name in files]).T
        classes, labels = np.unique(names, return_inverse=True)
        images = replace(image_set(pixels, labels, classes, FILE_SCALE), ids=np.array(list(files)))
        train, test = (images.take(splits == split) for split in _SPLITS)
        return Dataset(train, test, preprocessing=Preprocessing(colour=True, resize=_SIZE))
