"""Plug-ins as a user of the first release wrote them."""

import hashlib
from pathlib import Path

import numpy as np


class NearestMedian:
    def fit(self, pixels, labels):
        self.medians = np.array([np.median(pixels[labels == c], axis=0) for c in np.unique(labels)])

    def predict(self, pixels):
        return np.abs(pixels[:, None] - self.medians).sum(axis=2).argmin(axis=1)


class Mender:
    """Uses all that a classifier may: image shapes, groups, a data file, a seed, repairs."""

    takes_images = needs_groups = True

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, images, labels, groups):
        assert images.dtype == np.float32 and images.ndim == 3 and groups.shape == labels.shape
        assert (images.min(), images.max()) == (-1, 1)
        self.limit = float(Path(__file__).with_name("limit.txt").read_text())
        chosen = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        rng = np.random.default_rng(self.random_state)
        self.examples = images[[rng.choice(members) for members in chosen]]

    def _distances(self, images):
        return np.abs(images[:, None] - self.examples).mean(axis=(2, 3))

    def predict(self, images, groups):
        return self._distances(images).argmin(axis=1)

    def predict_proba(self, images, groups):
        odds = np.exp(-20 * self._distances(images))
        return odds / odds.sum(axis=1, keepdims=True)

    def restore(self, images):
        nearest = self.examples[self._distances(images).argmin(axis=1)]
        scores = np.abs(images - nearest)
        return np.where(scores > self.limit, nearest, images), scores


class Curtain:
    def __init__(self, columns=2):
        self.columns = columns

    def __call__(self, images, rng):
        mask = np.zeros(images.shape, dtype=bool)
        mask[:, :, : self.columns] = True
        return np.where(mask, rng.uniform(-1, 1, (len(images), 1, 1)), images), mask


class Ghost:
    """Needs the whole set at once, and has no mask."""

    def __call__(self, images, rng):
        return 0.7 * images + 0.3 * rng.permutation(images), None


class Witness:
    """Writes down a checksum of the test images that it is given."""

    def __init__(self, file):
        self.file = file

    def __call__(self, images, rng):
        levels = np.rint(images.astype(float) * 127.3).astype(np.int16)
        Path(self.file).write_text(f"{images.shape} {hashlib.sha256(levels).hexdigest()[:16]}")
        return images, None
