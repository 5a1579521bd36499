"""The row length and first index of a LIBSVM file's images, told from their pixels.

Neighbouring pixels are correlated over a set of images. So a pixel is most like the one a whole
row further on, and a row's last pixel is unlike the next row's first.
"""

from typing import Any

import numpy as np

from corruptbench.images import Array

_SMOOTH = 0.3  # neighbours in noise correlate by 0, in 8×8 digits by 0.5, and in faces by 0.9
_CLEAR_LEAD = 0.1
_SAMPLE = 2000  # images


def wider_row_shown(flat: Any, width: int) -> int | None:
    """The length of the images' rows in this sparse matrix, if it is plainly more than `width`."""
    sample = flat[:_SAMPLE].toarray()
    likeness = {lag: _likeness_at(sample, lag) for lag in range(width, 2 * width)}
    best = max(likeness, key=likeness.__getitem__)
    is_plain = likeness[best] > _SMOOTH and 1 - likeness[best] < 0.85 * (1 - likeness[width])
    return best if is_plain else None


def first_index_shown(flat: Any, width: int) -> int | None:
    """Whether the images start at column 0 or 1 of this sparse matrix, if they show it.

    The columns `width`, 2 × `width`, ... each start a row in the first case, and end one in the
    second. They belong with the neighbour that they are more like.
    """
    sample = flat[:_SAMPLE].toarray()
    if width < 3 or _likeness_at(sample, width) < max(_SMOOTH, _likeness_at(sample, width - 1)):
        return None
    turns = np.arange(width, flat.shape[1] - 1, width)
    before, turn, after = (flat[:, turns + step].toarray() for step in (-1, 0, 1))
    lead = _correlation(turn, after) - _correlation(before, turn)
    chance = 4 / np.sqrt(max(turn.size, 1))
    return None if abs(lead) < max(_CLEAR_LEAD, chance) else int(lead < 0)


def _likeness_at(flat: Array, lag: int) -> float:
    return _correlation(flat[:, :-lag], flat[:, lag:])


def _correlation(first: Array, second: Array) -> float:
    first, second = (np.nan_to_num(pixels - pixels.mean(axis=0)) for pixels in (first, second))
    spread = np.sqrt(np.vdot(first, first) * np.vdot(second, second))
    return float(np.vdot(first, second) / spread) if spread else 0.0
