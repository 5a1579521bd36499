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
_IF_RANDOM = "If it is only random, let it draw from NumPy's or PyTorch's global generator"


def dependence_fault(score: Callable[[Array], Array], images: Array) -> str | None:
    """`score` gives numbers for each image. Every second image is kept, and the rest changed."""
    count = _LARGE_IMAGES if images[0].size > _LARGE else _IMAGES
    # At half contrast, so that the others also change the batch's range.
    given = images[np.linspace(0, len(images) - 1, 2 * count).astype(int)] / 2
    changed = given.copy()
    changed[1::2] = np.random.default_rng(0).choice([BLACK, WHITE], given.shape[1:])

    def kept_scores(batch: Array) -> Array:
        with global_rngs.borrowed():  # a random defence draws the same each time
            global_rngs.seed(0)
            return np.nan_to_num(score(batch.copy())[::2].astype(float), posinf=0, neginf=0)

    first, among_others, again = map(kept_scores, (given, changed, given))
    spread = np.abs(first - first.mean(axis=0)).mean() + 1e-6 * np.median(np.abs(first))
    if np.abs(again - first).mean() > _MOST_BY_HISTORY * spread:
        return f"it answers the same images differently the second time, {_REMEDY}. {_IF_RANDOM}"
    if np.abs(among_others - first).mean() > _MOST_BY_BATCH * spread:
        return f"its answer for an image depends on the others in the batch, {_REMEDY}"
    return None
