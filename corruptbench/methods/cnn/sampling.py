"""What training sees: which images are held out, which version of each, and how it is warped."""

from typing import NamedTuple

import numpy as np

from corruptbench.images import Array
from corruptbench.methods.training_set import TrainingSet

_HELD_OUT_ONE_IN = 10
_MOST_HELD_OUT = 2000
_CLEAN_SHARE = 0.25
_UNWARPED_SHARE = 0.5
# The most by which a warp shifts (as a share of the side), turns (radians), zooms and shears.
_SHIFT, _TURN, _ZOOM, _SHEAR = 0.08, 0.17, 0.12, 0.15


class Versions(NamedTuple):
    """The rows of a training set, grouped by original. An original comes before its copies."""

    rows: Array
    starts: Array  # (originals,) where each one's versions begin in `rows`
    counts: Array

    @classmethod
    def of(cls, train: TrainingSet) -> "Versions":
        origins = np.arange(len(train)) if train.origins is None else train.origins
        rows = np.argsort(origins, kind="stable")
        return cls(rows, *np.unique(origins[rows], return_index=True, return_counts=True)[1:])

    @property
    def clean(self) -> Array:
        return self.rows[self.starts]

    def draw(self, originals: Array, rng: np.random.Generator) -> Array:
        """One row for each of `originals`: all versions alike, but clean at least a quarter."""
        counts = self.counts[originals]
        is_clean = rng.random(len(originals)) < np.maximum(_CLEAN_SHARE, 1 / counts)
        copy = rng.integers(1, np.maximum(counts, 2))
        return self.rows[self.starts[originals] + np.where(is_clean, 0, copy)]


def split(labels: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rows to train on, and rows to hold out: a tenth of each class, rounded down."""
    members = [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    tenths = np.concatenate([rows[: len(rows) // _HELD_OUT_ONE_IN] for rows in members])
    held_out = rng.permutation(tenths)[:_MOST_HELD_OUT]
    return np.setdiff1d(np.arange(len(labels)), held_out), held_out


def random_warps(count: int, shape: tuple[int, int], flip: bool, rng: np.random.Generator) -> Array:
    """(count, 2, 3) maps from output to input (x, y), each of which runs from −1 to 1."""
    draws = rng.uniform(-1, 1, (6, count)) * (rng.random(count) >= _UNWARPED_SHARE)
    cos, sin = np.cos(_TURN * draws[0]), np.sin(_TURN * draws[0])
    shear, zoom, shift = _SHEAR * draws[1], np.exp(_ZOOM * draws[2:4]), 2 * _SHIFT * draws[4:]
    aspect = shape[0] / shape[1]
    across = zoom[0] * cos, zoom[0] * (shear - sin) * aspect, shift[0]
    down = zoom[1] * sin / aspect, zoom[1] * cos, shift[1]
    warps = np.array([across, down]).transpose(2, 0, 1)
    if flip:
        warps[:, 0] *= rng.choice([-1, 1], (count, 1))
    return warps
