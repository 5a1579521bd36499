"""Snow, fog, and splashes of water or mud."""

import cv2
import numpy as np

from corruptbench.corruptions.base import Damaged
from corruptbench.corruptions.hendrycks.filters import gaussian, streak, sum_of_zooms, truncate
from corruptbench.corruptions.hendrycks.sampling import QUANTILES, normal, ranks
from corruptbench.images import Array, grey
from corruptbench.keys.compiled import compiled

_WATER, _MUD = (175, 238, 238), (63, 42, 20)
_EMBOSS = np.array([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]], np.float32)
_FURTHEST_FROM_A_RIM = 20
_THINNEST_MUD = 0.8


def snow(
    image: Array,
    rng: np.random.Generator,
    noise: tuple[float, float],
    zoom: float,
    threshold: float,
    blur: tuple[int, float],
    kept: float,
) -> Array:
    """Whitens the image, and adds falling flakes."""
    layer = sum_of_zooms(normal(rng, *noise, *image.shape[:2], 1), (zoom,))
    flakes = truncate(layer * (layer >= threshold) * 255)
    flakes = streak(flakes, *blur, rng.uniform(-135, -45))[..., 0]
    white, both = (
        _channels(1.5 * _luma(image) + 127.5, image),
        cv2.add(flakes, cv2.flip(flakes, -1)),
    )
    return _whiten(image.ravel(), white.ravel(), _channels(both, image).ravel(), np.float32(kept))


def fog(image: Array, rng: np.random.Generator, amount: float, decay: float, grid: int) -> Array:
    """Adds a plasma fractal, and dims the sum so that it stays below the image's maximum."""
    return truncate(fogged(image, rng, amount, decay, grid))


def spatter(
    image: Array,
    rng: np.random.Generator,
    liquid: str,
    noise: tuple[float, float],
    sigma: float,
    threshold: float,
    strength: float,
) -> Damaged:
    """Splashes water (severities 1 to 3) or mud (4 and 5)."""
    layer = gaussian(normal(rng, *noise, *image.shape[:2]), sigma)
    if liquid == "water":
        cover = _water(truncate(layer * (layer >= threshold) * 255), strength)
        return Damaged(tint(image, cover, _colour(_WATER, image), 0.0), cover > 0)
    cover = mud(layer > threshold, strength)
    return Damaged(tint(image, cover, _colour(_MUD, image), 1.0), cover > 0)


def fogged(image: Array, rng: np.random.Generator, amount: float, decay: float, grid: int) -> Array:
    """(v + amount · plasma) · M / (M + amount), with M the image's maximum; float32 levels."""
    height, width, _ = image.shape
    side = max(grid, 1 << (max(height, width) - 1).bit_length())
    plasma = _diamond_square(ranks(rng, side, side), decay)
    low, high, _, _ = cv2.minMaxLoc(plasma)
    brightest = int(image.max()) / 255
    dimming = brightest / (brightest + amount)
    gain = 255 * amount * dimming / (high - low)
    haze = _channels(plasma[:height, :width], image)
    return cv2.addWeighted(image.astype(np.float32), dimming, haze, gain, -low * gain)


def mud(splashed: Array, softness: float) -> Array:
    """The mud's opacity."""
    cover = gaussian(splashed, softness)
    return cover * (cover >= _THINNEST_MUD)


@compiled
def tint(image: Array, cover: Array, colour: Array, hiding: float) -> Array:
    """v + cover · (colour − hiding · v): light that is added at 0, and paint at 1."""
    out = image.copy()
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if cover[y, x] > 0:
                for c in range(image.shape[2]):
                    v = image[y, x, c]
                    out[y, x, c] = min(v + cover[y, x] * (colour[c] - hiding * v), 255)
    return out


def _water(drops: Array, strength: float) -> Array:
    """Shade uint8 `drops` as if they bulged, by an embossed distance from their rims."""
    distance = cv2.distanceTransform(255 - cv2.Canny(drops, 50, 150), cv2.DIST_L2, 5)
    distance = cv2.blur(np.minimum(distance, _FURTHEST_FROM_A_RIM), (3, 3))
    relief = cv2.filter2D(cv2.equalizeHist(distance.astype(np.uint8)), -1, _EMBOSS)
    shine = drops * cv2.blur(relief, (3, 3)).astype(np.float32)
    return shine * (strength / max(shine.max(), 1))


@compiled
def _diamond_square(drawn: Array, decay: float) -> Array:
    """On a torus: each new point is the mean of four neighbours, plus ever weaker uniform noise."""
    side = len(drawn)
    plasma, last = np.zeros((side, side), np.float32), side - 1
    half, amplitude = side // 2, 1.0
    while half:
        gain, offset = np.float32(2 * amplitude / (QUANTILES - 1)), np.float32(amplitude)
        for diamonds in (False, True):
            for y in range(0 if diamonds else half, side, half if diamonds else 2 * half):
                up, row, down = plasma[(y - half) & last], plasma[y], plasma[(y + half) & last]
                noise = drawn[y]
                for column in range(0 if diamonds and y & half else half, side, 2 * half):
                    x = np.uint64(column)
                    left, right = (
                        np.uint64((column - half) & last),
                        np.uint64((column + half) & last),
                    )
                    if diamonds:
                        total = up[x] + down[x] + row[left] + row[right]
                    else:
                        total = up[left] + up[right] + down[left] + down[right]
                    row[x] = total * np.float32(0.25) + (gain * np.float32(noise[x]) - offset)
        half, amplitude = half // 2, amplitude / decay**2
    return plasma


@compiled
def _whiten(levels: Array, white: Array, flakes: Array, kept: float) -> Array:
    """kept · v + (1 − kept) · max(v, white) + flakes."""
    out, lost = np.empty_like(levels), np.float32(1) - kept
    for i in range(len(levels)):
        v = np.float32(levels[i])
        whitened = v + lost * max(white[i] - v, np.float32(0))
        out[i] = min(np.int32(whitened) + flakes[i], 255)
    return out


def _luma(image: Array) -> Array:
    values = image.astype(np.float32)
    return values[..., 0] if image.shape[2] == 1 else cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)


def _channels(plane: Array, image: Array) -> Array:
    """`plane` in each of the image's channels."""
    return plane if image.shape[2] == 1 else cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)


def _colour(rgb: tuple[int, int, int], image: Array) -> Array:
    colour = np.array(rgb, np.float32)
    return grey(colour[None]) if image.shape[2] == 1 else colour
