"""Each image brought to its own contrast, whatever its exposure."""

from typing import Literal, TypeAlias

import numpy as np

from corruptbench.images import BLACK, WHITE, Array, flatten

Normalisation: TypeAlias = Literal["range", "standard"]

# Corruptions need a black and a white. Three deviations from the mean clip 0.3% of normally
# distributed pixels, and at most a ninth of any image's (Chebyshev's inequality).
DEVIATIONS_TO_WHITE = 3.0


def normalise_each(images: Array, how: Normalisation) -> Array:
    """(n, ...) values on any scale, to black at -1 and white at 1.

    `range` makes the darkest value black and the brightest white. `standard` makes the mean
    mid-grey, and three deviations either side black and white. An image's channels share one
    mapping, which keeps its colours. NaN stays NaN, and a blank image becomes mid-grey.
    """
    values = flatten(images).astype(np.float64)
    known = ~np.isnan(values)
    low = values.min(axis=1, keepdims=True, where=known, initial=np.inf)
    high = values.max(axis=1, keepdims=True, where=known, initial=-np.inf)
    varied = (high > low)[:, 0]
    some, low, high = values[varied], low[varied], high[varied]
    if how == "range":
        centre, spread = (high + low) / 2, (high - low) / 2
    else:
        centre = np.nanmean(some, axis=1, keepdims=True)
        spread = DEVIATIONS_TO_WHITE * np.nanstd(some, axis=1, keepdims=True)
    result = np.where(known, 0.0, np.nan)
    result[varied] = np.clip((some - centre) / spread, BLACK, WHITE)
    return result.reshape(images.shape)
