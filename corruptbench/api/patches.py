"""Clean, unlabelled image files of any sizes, as one array that a repairer can learn from."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from corruptbench.api.inputs import files_of, is_folder
from corruptbench.errors import InputError
from corruptbench.formats.image.content import content_of
from corruptbench.formats.image.file import read_header
from corruptbench.formats.names import a_few
from corruptbench.formats.preprocessing import Size, is_colour
from corruptbench.formats.rewriting.editing import open_editable
from corruptbench.images import FILE_SCALE, Array, PixelScale
from corruptbench.keys.fingerprint import rng_for
from corruptbench.methods.repair.cues import LARGEST_SIZE

_MOST_PIXELS = 72_000_000  # 800 photographs of 300×300, or 270 of the largest patches
_SHARE_TOO_SMALL = 0.1  # so that a few thumbnails do not decide the patches' size

log = logging.getLogger(__name__)


def read_patches(paths: Sequence[Path], scale: PixelScale | None, seed: int, show: bool) -> Array:
    """(n, height, width, channels) bytes, grey if every file is.

    Nothing is resized, since damage has a size in pixels. A small image is one patch.
    """
    sizes = _sizes(files_of(paths))
    if not sizes:
        raise InputError(f"{a_few(paths)}: there is no image file to learn from")
    usual = np.quantile(list(sizes.values()), _SHARE_TOO_SMALL, axis=0, method="higher")
    height, width = np.minimum(usual, LARGEST_SIZE).tolist()
    files = [file for file, size in sizes.items() if size[0] >= height and size[1] >= width]
    if not files:  # the low ones and the narrow ones together are all of them
        height, width = np.minimum(np.min(list(sizes.values()), axis=0), LARGEST_SIZE).tolist()
        files = list(sizes)
    if small := sorted(sizes.keys() - set(files)):
        log.warning("left out, as smaller than %d×%d: %s", height, width, a_few(small))
    rng, most = rng_for(seed, "patches"), _MOST_PIXELS // (height * width)
    chosen = [files[index] for index in np.sort(rng.permutation(len(files))[:most])]
    patches = []
    for file in tqdm(chosen, "read", unit="file", disable=not show):
        try:
            image = open_editable(file, scale)
        except InputError as error:
            log.warning("left out %s", error)
            continue
        count = min(most // len(chosen), image.shape[0] * image.shape[1] // (height * width))
        for top, left in rng.integers(
            np.subtract(image.shape[:2], (height, width)) + 1, size=(count, 2)
        ):
            levels = FILE_SCALE.denormalise(
                image.read(slice(top, top + height), slice(left, left + width))
            )
            patches.append(np.broadcast_to(np.rint(levels).astype(np.uint8), (height, width, 3)))
    if not patches:
        raise InputError(f"{a_few(paths)}: none of the image files can be read")
    stack = np.stack(patches)
    return stack if is_colour(stack) else stack[..., :1]


def _sizes(files: Sequence[Path]) -> dict[Path, Size]:
    sizes = {}
    for file in files:
        try:
            if not is_folder(file):
                sizes[file] = read_header(file, content_of(file)).size
        except InputError as error:
            log.warning("left out %s", error)
    return sizes
