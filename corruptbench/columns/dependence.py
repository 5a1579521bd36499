"""Whether a column's answer for an image depends on other images, which only `adapt` may allow."""

from collections.abc import Callable

import numpy as np

from corruptbench.images import BLACK, WHITE, Array
from corruptbench.plugins import global_rngs

_IMAGES, _LARGE_IMAGES, _LARGE = 32, 4, 64 * 64 * 3
# Of the scores' spread. A network that is quantised batch by batch moves by about 0.01.
_MOST_BY_BATCH, _MOST_BY_HISTORY = 0.05, 0.001
_REMEDY = (
    "so its figure would follow the order of the test set. To measure adaptation, give a PyTorch "
    "network `adapt: batch-statistics`, `tent` or your own `module:Class`"
)


def dependence_fault(score: Callable[[Array], Array], images: Array) -> str | None:
    """`score` gives (n, classes). Every second image is kept, and those between are changed."""
    count = _LARGE_IMAGES if images[0].size > _LARGE else _IMAGES
    given = images[np.linspace(0, len(images) - 1, 2 * count).astype(int)]
    changed = given.copy()
    changed[1::2] = np.random.default_rng(0).choice([BLACK, WHITE, WHITE], changed[1::2].shape)

    def kept_scores(batch: Array) -> Array:
        with global_rngs.borrowed():  # a random defence draws the same each time
            global_rngs.seed(0)
            return np.nan_to_num(score(batch.copy())[::2].astype(float), posinf=0, neginf=0)

    first, among_others, again = map(kept_scores, (given, changed, given))
    spread = first.std() + 1e-12
    if np.abs(again - first).mean() > _MOST_BY_HISTORY * spread:
        return f"it answers the same images differently the second time, {_REMEDY}"
    if np.abs(among_others - first).mean() > _MOST_BY_BATCH * spread:
        return f"its answer for an image depends on the others in the batch, {_REMEDY}"
    return None
