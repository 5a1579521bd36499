"""Short hashes by which a model file recognises the images that it was trained on."""

import hashlib
from collections.abc import Iterable

import numpy as np

from corruptbench.images import Array, chunks, flatten, grey, thumbnails

NO_HASHES = np.empty(0, np.uint64)
# Model files store what these give, so they never change. A fraction keeps levels off ties.
_SIDE, _LEVELS = 16, 1021.37


def hashes_of(contents: Iterable[bytes]) -> Array:
    digests = (hashlib.blake2b(content, digest_size=8).digest() for content in contents)
    return np.frombuffer(b"".join(digests), "<u8")


def pixel_hashes(images: Array) -> Array:
    """Of (n, height, width, channels) images, the same on any scale of black and white."""
    found = [NO_HASHES]
    for indices in chunks(images.shape):
        small = flatten(grey(thumbnails(np.nan_to_num(images[indices].astype(float)), _SIDE)))
        small -= small.min(axis=1, keepdims=True)
        levels = np.rint(_LEVELS * small / (small.max(axis=1, keepdims=True) + 1e-30))
        found.append(hashes_of(map(bytes, levels.astype("<u2"))))
    return np.concatenate(found)
