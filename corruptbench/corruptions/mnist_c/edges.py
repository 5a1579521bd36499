"""Canny's edges as scikit-image finds them. OpenCV's differ: it does not interpolate."""

import cv2
import numpy as np

from corruptbench.corruptions.hendrycks.filters import bell
from corruptbench.images import Array, grey
from corruptbench.keys.compiled import compiled


def canny_edges(image: Array, sigma: float, weak: float, strong: float) -> Array:
    """Replaces the image by its edges, white on black."""
    values, weights = grey(image) / np.float64(255), bell(sigma)
    blurred, inside = (
        cv2.sepFilter2D(plane, -1, weights, weights, borderType=cv2.BORDER_CONSTANT)
        for plane in (values, np.ones_like(values))
    )
    smooth: Array = blurred / inside
    across, down = (
        cv2.Sobel(smooth, -1, *order, borderType=cv2.BORDER_REFLECT) for order in [(1, 0), (0, 1)]
    )
    steepness = np.sqrt(across * across + down * down)
    ridges = _ridges(steepness, down, across, weak)
    count, chains = cv2.connectedComponents(ridges.view(np.uint8), connectivity=8)
    levels = np.zeros(count, np.uint8)
    levels[chains[ridges & (steepness >= strong)]] = 255
    return levels[chains][..., None].repeat(image.shape[2], axis=2)


@compiled
def _ridges(steepness: Array, down: Array, across: Array, weak: float) -> Array:
    """The inner pixels that are no less steep than the points one step up and down their slope."""
    height, width = steepness.shape
    ridges = np.zeros((height, width), np.bool_)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if steepness[y, x] < weak:
                continue
            dy, dx = 1 if down[y, x] > 0 else -1, 1 if across[y, x] > 0 else -1
            vertical, horizontal = abs(down[y, x]), abs(across[y, x])
            # A step ends between a diagonal neighbour and the straight one nearer to the slope.
            straight_y, straight_x = (dy, 0) if vertical > horizontal else (0, dx)
            way = min(vertical, horizontal) / max(vertical, horizontal)
            ridges[y, x] = True
            for sign in (1, -1):
                diagonal = steepness[y + sign * dy, x + sign * dx]
                straight = steepness[y + sign * straight_y, x + sign * straight_x]
                if diagonal * way + straight * (1 - way) > steepness[y, x]:
                    ridges[y, x] = False
    return ridges
